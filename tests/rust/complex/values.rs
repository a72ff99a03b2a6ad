//! What complex operations give, and what they refuse.

use std::f64::consts::PI;

use fastrand::Rng;
use tenrec::{Complex32, Complex64, DType, Device, Result, ScatterReduce, Tensor};

use super::{DTYPES, I, c, numbers, sample, vector};
use crate::support::{
    assert_close, assert_exact, assert_fails, floats, integers, lanes, on_every_device, own_gpus, table,
};

type Function = (&'static str, fn(&Tensor, &Tensor) -> Result<Tensor>, fn(Complex64, Complex64) -> Complex64);

macro_rules! functions {
    (|$z:ident, $w:ident| $($name:ident),*; $($actual:expr => $expected:expr),* $(,)?) => {
        &[
            $((stringify!($name), |z, _| z.$name(), |z, _| z.$name()),)*
            $((stringify!($actual), |$z, #[allow(unused_variables)] $w| $actual, |$z, #[allow(unused_variables)] $w| $expected),)*
        ]
    };
}

const FUNCTIONS: &[Function] = functions! { |z, w|
    exp, exp2, log2, log10, sqrt, sin, cos, tan, sinh, cosh, tanh, asin, acos, atan, asinh, acosh, atanh, conj;
    z + w => z + w, z - w => z - w, z * w => z * w, z / w => z / w, -z => -z, z / 3 => z / 3.0, I * z => I * z,
    z.log() => z.ln(), z.log1p() => (z + 1.0).ln(), z.expm1() => z.exp() - 1.0, z.pow(w) => z.powc(w),
    z.pow(-1.5) => z.powf(-1.5), z.abs() => z.norm().into(), z.angle() => z.arg().into(), z.sgn() => z / z.norm(),
    z.sigmoid() => ((-z).exp() + 1.0).inv(), z.lerp(w, c(0.5, 1.0)) => z + c(0.5, 1.0) * (w - z),
};

#[test]
fn functions_agree_with_num_complex() -> Result<()> {
    let mut rng = Rng::with_seed(3);
    let mut part = || f64::from(rng.f32() * 4.0 - 2.0);
    let [z, w] = [(); 2].map(|()| (0..1500).map(|_| c(part(), part())).collect::<Vec<_>>());
    for (turn, (dtype, tolerance)) in DTYPES.into_iter().zip([1e-5, 1e-13]).enumerate() {
        // Complex128 goes to the GPU with arithmetic of its own, whose shaders compile sooner.
        for device in lanes(turn + 1) {
            let (a, b) = (vector(&z, dtype, &device), vector(&w, dtype, &device));
            for (name, actual, expected) in FUNCTIONS {
                println!("{name} in {dtype} on the {device}");
                let expected: Vec<_> = z.iter().zip(&w).map(|(&z, &w)| expected(z, w)).collect();
                assert_close(&actual(&a, &b)?, &expected, tolerance);
            }
        }
    }
    Ok(())
}

#[test]
fn extremes_and_branch_cuts() -> Result<()> {
    on_every_device(|device| {
        let z = |data: &[Complex64]| vector(data, DType::Complex64, device);
        let cut = z(&[c(-4.0, 0.0), c(-4.0, -0.0), c(0.0, 0.0)]);
        assert_exact(&cut.sqrt()?, &[c(0.0, 2.0), c(0.0, -2.0), c(0.0, 0.0)]);
        assert_close(&cut.log()?.imag()?, &[PI, -PI, 0.0], 1e-7);
        assert_exact(&cut.pow(z(&[c(0.0, 0.0), c(0.0, 0.0), c(2.0, 1.0)]))?, &[1, 1, 0]);
        let wide = z(&[c(3e37, 4e37), c(3e-30, 4e-30)]);
        assert_close(&(&wide / wide.conj())?, &[c(-0.28, 0.96); 2], 1e-6);
        assert_close(&wide.sgn()?, &[c(0.6, 0.8); 2], 1e-6);
        assert_close(&z(&[c(100.0, 1.0)]).tanh()?, &[1], 1e-7);
        assert_exact(&z(&[c(1000.0, 0.0), c(f64::NEG_INFINITY, f64::NAN)]).exp()?, &[f64::INFINITY, 0.0]);
        assert_close(&(z(&[c(1.0, 1e-4)]).log()?.real()? * 2e8)?, &[1], 1e-5);
        let odd = z(&[c(1.0, f64::NAN), c(f64::INFINITY, 0.0), I]);
        assert_exact(
            &Tensor::stack(&[odd.isnan()?, odd.isinf()?, odd.isfinite()?], 0)?,
            &[1, 0, 0, 0, 1, 0, 0, 0, 1],
        );
        Ok(())
    })
}

#[test]
fn reductions_and_scans() -> Result<()> {
    on_every_device(|device| {
        for dtype in DTYPES {
            let z = sample(1, &[5000], dtype).on(device);
            let all = numbers(&z);
            let running = |sum: &mut Complex64, z| {
                *sum += z;
                Some(*sum)
            };
            let sums: Vec<_> = all.iter().scan(c(0.0, 0.0), running).collect();
            assert_exact(&z.cumsum(0, None)?, &sums);
            assert_exact(&z.sum(..)?, &sums[4999..]);
            let spread: f64 = all.iter().map(|z| (z - sums[4999] / 5000.0).norm_sqr()).sum();
            assert_close(&z.var(..)?, &[spread / 4999.0], 1e-5);
            let few = vector(&[c(1.0, 1.0), I, c(3.0, -4.0)], dtype, device);
            assert_exact(&few.cumprod(0, None)?, &[c(1.0, 1.0), c(-1.0, 1.0), c(1.0, 7.0)]);
            assert_exact(&few.prod(..)?, &[c(1.0, 7.0)]);
            assert_close(&few.norm(..)?, &[28f64.sqrt()], 1e-6);
        }
        Ok(())
    })
}

#[test]
fn matrix_products_in_every_arrangement() -> Result<()> {
    for (turn, [m, k, n]) in [[9, 7, 3], [2, 7, 11], [1, 1, 1], [33, 70, 20]].into_iter().enumerate() {
        for device in lanes(turn) {
            let dtype = DTYPES[turn / 2];
            let (a, b) = (sample(2, &[2, m, k], dtype).on(&device), sample(3, &[2, k, n], dtype).on(&device));
            let (left, right) = (numbers(&a), numbers(&b));
            let entry = |at: usize| {
                (0..k).map(|d| left[at / n * k + d] * right[(at / n / m * k + d) * n + at % n]).sum()
            };
            let expected: Vec<Complex64> = (0..2 * m * n).map(entry).collect();
            let by_column = |x: &Tensor| x.mt()?.contiguous()?.mt();
            for (a, b) in [(a.contiguous()?, b.contiguous()?), (by_column(&a)?, by_column(&b)?), (a, b)] {
                let product = a.matmul(&b)?;
                assert!(product.is_contiguous());
                assert_exact(&product, &expected);
            }
        }
    }
    Ok(())
}

#[test]
fn promotion_and_casts() -> Result<()> {
    use DType::{Complex64 as Single, Complex128 as Double, Float16, Float32, Float64, Int64};
    let of = |shape: &[usize], dtype| Tensor::ones(shape, dtype).expect("it is small");
    for (sum, dtype) in [
        (of(&[2], Float64) + of(&[2], Single), Double),
        (of(&[2], Float64) + I, Double),
        (of(&[2], Float32) + of(&[], Double), Single),
        (of(&[2], Single) + of(&[], Float64), Single),
        (of(&[2], Int64) + of(&[], Double), Double),
        (I + of(&[2], Float16), Single),
    ] {
        assert_eq!(sum?.dtype(), dtype);
    }
    on_every_device(|device| {
        let z = Tensor::from_slice(&[Complex32::new(2.5, 1.0), Complex32::I, Complex32::ZERO], [3], device)?;
        assert_eq!(z.to(Double)?.to_vec::<Complex64>()?, [c(2.5, 1.0), I, c(0.0, 0.0)]);
        assert_eq!(z.to(Int64)?.to_vec::<i64>()?, [2, 0, 0]);
        assert_eq!(z.bool()?.to_vec::<bool>()?, [true, true, false]);
        assert_exact(&Tensor::full([2], c(0.1, 0.2), (Double, device))?, &[c(0.1, 0.2); 2]);
        Ok(())
    })
}

#[test]
fn a_formula_is_one_kernel() -> Result<()> {
    for gpu in &own_gpus() {
        let (z, w) =
            (vector(&[I, c(1.0, 2.0)], DType::Complex64, gpu), vector(&[I, I], DType::Complex64, gpu));
        let before = gpu.stats().kernels;
        let y = ((&z * w.conj())?.exp()? / &w)?.imag()?.square()?.sum(..)?;
        assert_close(&y, &[1f64.exp().powi(2) + (2f64.exp() * 1f64.cos()).powi(2)], 1e-6);
        assert_eq!(gpu.stats().kernels - before, 1);
    }
    Ok(())
}

#[test]
fn printing() {
    let z = vector(&[c(1.5, -2.0), c(-10.0, 0.25)], DType::Complex64, &Device::cpu());
    assert_eq!(z.to_string(), "tensor([  1.5-2.j  , -10. +0.25j], dtype=complex64)");
}

type Refused = (&'static str, fn(&Tensor) -> Result<Tensor>);

const REFUSED: &[Refused] = table! { |z|
    z.floor(), z.round(), z.frac(), z.sign(), z.erf(), z.lgamma(), z.lt(z), z.ge(0), z.maximum(z), z.clamp(0, 1),
    z.fmod(z), z.remainder(2), z.floor_divide(z), z.copysign(z), z.atan2(z), z.hypot(z), z.bitwise_not(),
    z.amax(..), z.argmin(..), z.max(), z.median(), z.argsort(0), z.searchsorted(z, false), z.softmax(0), z.relu(),
    z.cdist(z, 2.0), z.bernoulli(), z.gather(0, z), z.view_as_complex(),
    z.scatter_reduce(0, &z.real()?.long()?, z, ScatterReduce::Amax, true),
};

#[test]
fn what_has_no_complex_meaning_is_refused() -> Result<()> {
    let cpu = &Device::cpu();
    for (call, operation) in REFUSED {
        let name = call[2..].split('(').next().expect("it is a method");
        let error = operation(&Tensor::zeros([2, 2], DType::Complex64)?).expect_err(call);
        assert_eq!((error.code(), error.op()), ("dtype", name), "{error}");
        assert!(error.cause().contains("complex64"), "{error}");
    }
    let x = floats(&[1.0], cpu);
    assert_fails(x.mul_(I), "dtype", "mul_", "complex64");
    assert_fails(x.fill_(I), "argument", "fill_", "does not fit in float32");
    assert_fails(x.add_scaled(&x, I), "dtype", "add", "complex");
    assert_fails(x.imag(), "dtype", "imag", "float32");
    assert_fails(Tensor::arange(0, I, 1, ()), "dtype", "arange", "real");
    assert_fails(Tensor::complex(&integers(&[1], cpu), &integers(&[1], cpu)), "dtype", "complex", "int64");
    assert_fails((x.requires_grad_(true)? * I)?.backward(), "gradient", "backward", "must be real");
    Ok(())
}
