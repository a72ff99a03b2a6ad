//! Every operation and dtype on the GPU against the CPU, over random shapes and layouts. The lanes must
//! refuse the same calls, too.

mod elementwise;
mod structural;

use fastrand::Rng;
use tenrec::{Complex64, DType, Device, Result, Scalar, Tensor};

use crate::support::{Sample, eighths, first_difference, own_gpus, scalars};

/// Tensors of one three-dimensional shape, each in a layout of its own.
struct Args {
    a: Tensor,
    /// As an integer it is never zero, so that it can divide.
    b: Tensor,
    mask: Tensor,
    /// Positions in dimension 1.
    index: Tensor,
}

type Operation = (&'static str, fn(&Args) -> Result<Tensor>);

struct Case([Sample; 4]);

impl Case {
    /// A `special` share of floats are zeros, infinities or NaN. Half of the integers use all their bits.
    fn new(rng: &mut Rng, shape: [usize; 3], dtype: DType, special: f32) -> Self {
        let any = |rng: &mut Rng| match dtype {
            DType::Bool => rng.bool().into(),
            _ if dtype.is_integer() && rng.bool() => rng.i64(..).into(),
            _ if dtype.is_integer() => rng.i64(-3..9).into(),
            // Which infinities a complex sum or product meets depends on its order.
            _ if dtype.is_complex() => Complex64::new(eighths(rng).to_f64(), eighths(rng).to_f64()).into(),
            _ if rng.f32() < special => {
                [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN][rng.usize(..5)].into()
            }
            _ => eighths(rng),
        };
        let nonzero = |rng: &mut Rng| match any(rng) {
            Scalar::Int(value) if value as u8 == 0 => Scalar::Int(value + 1),
            value => value,
        };
        Self([
            Sample::strided(rng, &shape, dtype, any),
            Sample::strided(rng, &shape, dtype, nonzero),
            Sample::strided(rng, &shape, DType::Bool, |rng| rng.bool().into()),
            Sample::strided(rng, &shape, DType::Int64, |rng| rng.usize(..shape[1].max(1)).into()),
        ])
    }

    fn on(&self, device: &Device) -> Args {
        let [a, b, mask, index] = self.0.each_ref().map(|sample| sample.on(device));
        Args { a, b, mask, index }
    }
}

fn difference(on_gpu: Result<Tensor>, on_cpu: Result<Tensor>) -> Option<String> {
    // A GPU may only learn of a fault when the result is read.
    let read =
        |result: Result<Tensor>| result.and_then(|x| Ok(((x.shape().to_vec(), x.dtype()), scalars(&x)?)));
    match (read(on_gpu), read(on_cpu)) {
        (Ok((actual, _)), Ok((expected, _))) if actual != expected => {
            Some(format!("{actual:?} is not {expected:?}"))
        }
        (Ok((_, actual)), Ok(((_, dtype), expected))) => {
            let tolerance = match dtype {
                DType::BFloat16 => 8e-3,
                DType::Float16 => 1e-3,
                DType::Float64 | DType::Complex128 => 1e-13,
                _ => 2e-5,
            };
            first_difference(&actual, &expected, tolerance)
        }
        (Err(actual), Err(expected)) if (actual.code(), actual.op()) == (expected.code(), expected.op()) => {
            None
        }
        (actual, expected) => {
            Some(format!("the GPU gives {:?}, and the CPU {:?}", actual.err(), expected.err()))
        }
    }
}

fn compare_lanes(dtype: DType) {
    // Few shaders are shared between dtypes, and separate devices compile side by side.
    let (gpus, mut failures) = (own_gpus(), Vec::new());
    let turn = DType::ALL.iter().position(|&other| other == dtype).expect("every dtype is listed");
    let mut rng = Rng::with_seed(turn as u64);
    if let [full, minimal] = &gpus[..] {
        let [first, second] = if turn % 2 == 0 { [full, minimal] } else { [minimal, full] };
        let odd = [3, 2 * rng.usize(2..6) + 1, 2 * rng.usize(1..5) + 1];
        let mut empty = odd;
        empty[turn % 3] = 0;
        // The last two need shaders of their own, so the dtypes take turns at the operations. The large
        // one is past the size that the CPU computes at once.
        for (shape, stride, special) in
            [(odd, 1, 0.0), (empty, 1, 0.0), ([1; 3], 5, 0.5), ([3, 37, 13], 2, 0.02)]
        {
            let share = |all: &[Operation]| {
                all.iter().copied().skip(turn % stride).step_by(stride).collect::<Vec<_>>()
            };
            let mut found = elementwise::compare(
                &share(elementwise::ALL),
                &Case::new(&mut rng, shape, dtype, 0.2),
                first,
            );
            found.extend(structural::compare(
                &share(structural::ALL),
                &Case::new(&mut rng, shape, dtype, special),
                second,
            ));
            failures.extend(found.into_iter().map(|failure| format!("{shape:?} {failure}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! for_dtypes {
    ($($name:ident: $dtype:ident),*) => {$(
        #[test]
        fn $name() {
            compare_lanes(DType::$dtype);
        }
    )*};
}

for_dtypes! {
    bool: Bool, uint8: UInt8, int8: Int8, uint16: UInt16, int16: Int16, uint32: UInt32, int32: Int32,
    uint64: UInt64, int64: Int64, float16: Float16, bfloat16: BFloat16, float32: Float32, float64: Float64,
    complex64: Complex64, complex128: Complex128
}

/// An entry that both lanes always refused would agree, and test nothing.
#[test]
fn every_entry_is_a_valid_call() {
    let cases =
        [DType::Float32, DType::Int64].map(|dtype| Case::new(&mut Rng::with_seed(0), [3, 5, 3], dtype, 0.0));
    for (name, operation) in [elementwise::ALL, structural::ALL].concat() {
        let results = cases.each_ref().map(|case| operation(&case.on(&Device::cpu())));
        assert!(results.iter().any(Result::is_ok), "{name}: {results:?}");
    }
}
