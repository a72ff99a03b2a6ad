//! Complex tensors, against `num_complex` and finite differences.

mod gradients;
mod values;
mod views;

use fastrand::Rng;
use tenrec::{Complex64, DType, Device, Tensor};

use crate::support::{Sample, eighths};

const DTYPES: [DType; 2] = [DType::Complex64, DType::Complex128];
const I: Complex64 = Complex64::I;

fn c(re: f64, im: f64) -> Complex64 {
    Complex64::new(re, im)
}

/// Parts that are eighths, in any layout.
fn sample(seed: u64, shape: &[usize], dtype: DType) -> Sample {
    Sample::strided(&mut Rng::with_seed(seed), shape, dtype, |rng| {
        c(eighths(rng).to_f64(), eighths(rng).to_f64()).into()
    })
}

fn vector(data: &[Complex64], dtype: DType, device: &Device) -> Tensor {
    let z = Tensor::from_slice(data, [data.len()], device).and_then(|z| z.to(dtype));
    z.and_then(|z| z.ready().map(|()| z)).expect("a vector can be made")
}

fn numbers(z: &Tensor) -> Vec<Complex64> {
    crate::support::scalars(z).expect("it can be read").into_iter().map(|z| z.to_complex()).collect()
}
