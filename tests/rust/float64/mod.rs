//! Float64 on GPUs with and without arithmetic of their own, against the CPU, bit for bit.

use fastrand::Rng;
use tenrec::{DType, Device, Result, Tensor};

use crate::support::{gpus, may_flush, table};

const COUNT: usize = 200_000;

fn edges() -> Vec<f64> {
    let powers =
        [-1074, -1073, -1023, -1022, -537, -150, -149, -126, -53, -1, 0, 1, 24, 31, 32, 52, 53, 63, 64];
    let powers = powers.into_iter().chain([127, 128, 512, 1023]).map(|power| libm::scalbn(1.0, power));
    let plain = powers.chain([0.0, 1.5, 2.5, 3.0, 0.1, f64::MAX, f64::INFINITY, f64::NAN]);
    plain.flat_map(|x| [x.next_down(), x, x.next_up()]).flat_map(|x| [x, -x]).collect()
}

/// Digits with long runs of zeros or ones, which make ties and carries, at exponents that meet.
fn draw(rng: &mut Rng, near: u64) -> f64 {
    let digits = match rng.usize(..4) {
        0 => rng.u64(..) << rng.u32(..53),
        1 => !(rng.u64(..) << rng.u32(..53)),
        2 => rng.u64(..) >> rng.u32(12..64),
        _ => rng.u64(..),
    };
    let exponent = match rng.usize(..8) {
        0 => rng.u64(..2047),
        1 => rng.u64(..3),
        2 => rng.u64(860..1160),
        3 => rng.u64(1018..1090),
        4 => near + rng.u64(..2),
        // The product of the two is about subnormal.
        5 => (1023 + rng.u64(..4)).saturating_sub(near + rng.u64(..56)),
        _ => (near + rng.u64(..120)).saturating_sub(60),
    };
    f64::from_bits(u64::from(rng.bool()) << 63 | exponent.min(2046) << 52 | digits & ((1 << 52) - 1))
}

fn pairs() -> [Vec<f64>; 2] {
    let (edges, mut rng) = (edges(), Rng::with_seed(64));
    let random = (0..COUNT).map(|_| {
        let near = rng.u64(..2047);
        let first = draw(&mut rng, near);
        (first, draw(&mut rng, first.to_bits() >> 52 & 0x7ff))
    });
    let (x, y) = edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))).chain(random).unzip();
    [x, y]
}

/// The bits of each element, with one NaN.
fn bits(x: &Tensor) -> Result<Vec<u64>> {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let is_nan = |bits: u64| match x.dtype() {
        DType::Float64 => f64::from_bits(bits).is_nan(),
        DType::Float32 => f32::from_bits(bits as u32).is_nan(),
        _ => false,
    };
    let bytes = x.to_bytes()?;
    Ok(bytes
        .chunks(x.dtype().size())
        .map(word)
        .map(|bits| if is_nan(bits) { u64::MAX } else { bits })
        .collect())
}

/// The same bits as elements of another dtype, of which there are at least as many.
fn reread(x: &Tensor, dtype: DType) -> Result<Tensor> {
    Tensor::from_bytes(&x.to_bytes()?[..x.numel() * dtype.size()], x.shape(), dtype, x.device())
}

type Operation = (&'static str, fn(&[Tensor; 2]) -> Result<Tensor>);

const EXACT: &[Operation] = table! { |[x, y]|
    x + y, x - y, x * y, x / y, x.sqrt(), x.fmod(y), (x * y)? + x, x.sub(x),
    x.floor(), x.ceil(), x.round(), x.trunc(), x.neg(), x.abs(), x.copysign(y), x.sign()?.add(0.0),
    x.maximum(y)?.add(0.0), x.minimum(y)?.add(0.0), x.eq(y), x.ne(y), x.lt(y), x.le(y), x.isnan(),
    x.argsort(tenrec::Sort::default()),
    x.to(DType::Float32), x.to(DType::Int32), x.to(DType::UInt32), x.to(DType::Int64), x.to(DType::UInt64),
    reread(x, DType::Float32)?.to(DType::Float64), reread(x, DType::Int32)?.to(DType::Float64),
    reread(x, DType::UInt32)?.to(DType::Float64), reread(x, DType::Int64)?.to(DType::Float64),
    reread(x, DType::UInt64)?.to(DType::Float64),
    x.to(DType::Int64)?.to(DType::Float64),
};

#[test]
fn arithmetic_and_conversions_match_the_cpu_bit_for_bit() -> Result<()> {
    let (pairs, mut failures) = (pairs(), Vec::new());
    let on = |device: &Device| {
        pairs.each_ref().map(|data| Tensor::from_slice(data, [data.len()], device).expect("it fits"))
    };
    for (turn, gpu) in gpus().iter().enumerate() {
        let (on_cpu, on_gpu) = (on(&Device::cpu()), on(gpu));
        for (name, operation) in EXACT {
            let (actual, expected) = (bits(&operation(&on_gpu)?)?, bits(&operation(&on_cpu)?)?);
            // Only sums and products are left to the device.
            let excused = may_flush(gpu, DType::Float64)
                && [" + ", " - ", " * ", ".add", ".sub"].iter().any(|op| name.contains(op));
            let tiny = |at: usize| {
                let (x, y) = (pairs[0][at], pairs[1][at]);
                [x, y, x * y, f64::from_bits(expected[at])]
                    .iter()
                    .any(|n| *n != 0.0 && n.abs() <= f64::MIN_POSITIVE)
            };
            if let Some(at) =
                (0..expected.len()).find(|&at| actual[at] != expected[at] && !(excused && tiny(at)))
            {
                let (x, y, actual, expected) = (pairs[0][at], pairs[1][at], actual[at], expected[at]);
                failures.push(format!("GPU {turn}, {name} at {x:e}, {y:e}: {actual:#x}, not {expected:#x}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

#[test]
fn a_gpu_without_optional_features_computes_in_software() {
    for gpu in gpus().iter().skip(1) {
        assert!(!may_flush(gpu, DType::Float64));
    }
}

#[test]
fn nothing_is_narrowed_on_the_way() -> Result<()> {
    let fine = 1.0 + f64::EPSILON;
    for gpu in gpus() {
        let x = Tensor::full([300], fine, DType::Float64)?.to_device(gpu)?;
        assert_eq!((&x - 1)?.sum(..)?.item::<f64>()?, 300.0 * f64::EPSILON);
        assert_eq!((&x * 1e300)?.max()?.item::<f64>()?, fine * 1e300);
        assert_eq!(Tensor::arange(0.1, 1, 0.1, (DType::Float64, gpu))?.to_vec::<f64>()?[2], 0.2 + 0.1);
        assert_eq!(Tensor::linspace(0.0, fine, 3, (DType::Float64, gpu))?.to_vec::<f64>()?[1], fine / 2.0);
        assert!((x.softmax(0)?.to_vec::<f64>()?[7] - 1.0 / 300.0).abs() < 1e-17);
    }
    Ok(())
}
