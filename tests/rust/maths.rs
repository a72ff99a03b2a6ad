//! The maths functions over their whole range, in units in the last place from libm's float64 answers.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, PI};

use fastrand::Rng;
use tenrec::{DType, Device, Result, Tensor};

use crate::support::{assert_close, floats, gpus, may_flush, on_every_device, tensor, values};

struct Function {
    name: &'static str,
    operation: fn(&Tensor, &Tensor) -> Result<Tensor>,
    reference: fn(f64, f64) -> f64,
    ulps: f64,
}

macro_rules! functions {
    ($($name:ident $(($y:ident))? = $reference:path, $ulps:literal;)*) => {
        &[$(Function {
            name: stringify!($name),
            operation: |x, _y| { $(let $y = _y;)? x.$name($($y)?) },
            reference: |x, _y| { $(let $y = _y;)? $reference(x $(, $y)?) },
            ulps: $ulps,
        }),*]
    };
}

const FUNCTIONS: &[Function] = functions! {
    sqrt = libm::sqrt, 1.0;
    rsqrt = rsqrt, 2.0;
    exp = libm::exp, 4.0;
    exp2 = libm::exp2, 4.0;
    expm1 = libm::expm1, 4.0;
    log = libm::log, 4.0;
    log2 = libm::log2, 4.0;
    log10 = libm::log10, 4.0;
    log1p = libm::log1p, 4.0;
    sigmoid = sigmoid, 4.0;
    sin = libm::sin, 4.0;
    cos = libm::cos, 4.0;
    tan = libm::tan, 6.0;
    asin = libm::asin, 4.0;
    acos = libm::acos, 4.0;
    atan = libm::atan, 4.0;
    sinh = libm::sinh, 4.0;
    cosh = libm::cosh, 4.0;
    tanh = libm::tanh, 4.0;
    asinh = libm::asinh, 4.0;
    acosh = acosh, 4.0;
    atanh = libm::atanh, 4.0;
    erf = libm::erf, 4.0;
    erfc = libm::erfc, 8.0;
    erfinv = erfinv, 8.0;
    lgamma = libm::lgamma, 8.0;
    digamma = digamma, 8.0;
    pow(y) = libm::pow, 8.0;
    atan2(y) = libm::atan2, 4.0;
    hypot(y) = libm::hypot, 4.0;
    fmod(y) = libm::fmod, 0.0;
    div(y) = std::ops::Div::div, 1.0;
};

fn rsqrt(x: f64) -> f64 {
    x.sqrt().recip()
}

/// libm gives a number for some large negative inputs.
fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

fn sigmoid(x: f64) -> f64 {
    (1.0 + libm::exp(-x)).recip()
}

/// By Newton's method, on `erfc` where `erf` is too flat.
fn erfinv(y: f64) -> f64 {
    let size = y.abs();
    if size >= 1.0 {
        return if size == 1.0 { y * f64::INFINITY } else { f64::NAN };
    }
    let step = |x: f64, _| {
        let excess = if size < 0.5 { libm::erf(x) - size } else { (1.0 - size) - libm::erfc(x) };
        x - excess * libm::exp(x * x) / FRAC_2_SQRT_PI
    };
    (0..60).fold(0.0, step).copysign(y)
}

/// By reflection, the recurrence and the asymptotic series.
fn digamma(x: f64) -> f64 {
    if x == 0.0 {
        return -x.recip();
    }
    if x < 0.0 {
        let part = x - x.round();
        return if part == 0.0 { f64::NAN } else { digamma(1.0 - x) - PI / libm::tan(PI * part) };
    }
    let (far, series) =
        (x + 12.0, [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0, -691.0 / 32760.0]);
    let tail = series.iter().rfold(0.0, |tail, term| (tail + term) / (far * far));
    libm::log(far) - 0.5 / far - tail - (0..12).rev().map(|n| (x + f64::from(n)).recip()).sum::<f64>()
}

const SPECIAL: [f64; 13] =
    [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 0.5, -0.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

fn point(rng: &mut Rng, dtype: DType) -> f64 {
    let (sign, single) = (if rng.bool() { 1.0 } else { -1.0 }, dtype == DType::Float32);
    let x = sign
        * match rng.usize(..7) {
            0 if single => f32::from_bits(rng.u32(..)).into(),
            0 => f64::from_bits(rng.u64(..)),
            1 => rng.f64(),
            2 => rng.f64() * 12.0,
            3 => rng.f64() * if single { 130.0 } else { 1030.0 },
            4 => 1.0 + (rng.f64() - 0.5) * 0.5f64.powi(rng.i32(0..24)),
            5 => f64::from(rng.u32(1..3000)) * FRAC_PI_2,
            _ => (rng.f64() * 60.0 - 30.0).exp2(),
        };
    if single { (x as f32).into() } else { x }
}

fn check(dtype: DType, device: &Device, functions: &[Function]) -> Result<()> {
    let (epsilon, least, greatest) = match dtype {
        DType::Float32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into(), f32::MAX.into()),
        _ => (f64::EPSILON, f64::MIN_POSITIVE, f64::MAX),
    };
    let mut rng = Rng::with_seed(7);
    let random = (0..30_000).map(|_| [point(&mut rng, dtype), point(&mut rng, dtype)]);
    let special = SPECIAL.iter().flat_map(|&x| SPECIAL.map(|y| [x, y]));
    let flushes = may_flush(device, dtype);
    let flushed = |x: f64| flushes && x != 0.0 && x.abs() < least;
    let points: Vec<_> = special.chain(random).filter(|pair| !pair.iter().any(|&x| flushed(x))).collect();
    let [x, y] = [0, 1].map(|n| {
        tensor(&points.iter().map(|pair| pair[n]).collect::<Vec<_>>(), [points.len()], dtype, device)
    });

    let mut failures = Vec::new();
    for &Function { name, operation, reference, ulps } in functions {
        let error = |([x, y], actual): ([f64; 2], f64)| {
            let exact = reference(x, y);
            let expected = if exact.abs() > greatest { exact * f64::INFINITY } else { exact };
            // Near their zeros these two are differences of larger terms, whose size sets the error.
            let scale = match name {
                "lgamma" | "digamma" if x < 0.0 => expected.abs().max(reference(1.0 - x, y).abs()).max(2.0),
                "digamma" => expected.abs().max(2.0),
                _ => expected.abs().max(least),
            };
            // The sigmoid's exponential overflows where its result would be subnormal, as in PyTorch.
            let vanishes = flushed(expected) || (name == "sigmoid" && expected < least);
            let error = match () {
                _ if vanishes && actual.abs() <= least => 0.0,
                _ if actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan()) => 0.0,
                _ if !actual.is_finite() || !expected.is_finite() || actual == expected => f64::INFINITY,
                _ => (actual - expected).abs() / libm::scalbn(epsilon, libm::ilogb(scale)),
            };
            (error, [x, y, actual, expected])
        };
        let errors = points.iter().copied().zip(values(&operation(&x, &y)?)?).map(error);
        let (worst, [x, y, actual, expected]) =
            errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are points");
        let report =
            format!("{device} {dtype} {name}: {worst:.2} ULP at {x:e}, {y:e}: {actual:e}, not {expected:e}");
        println!("{report}");
        failures.extend((worst > ulps).then_some(report));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

#[test]
fn float32_on_the_cpu() -> Result<()> {
    check(DType::Float32, &Device::cpu(), FUNCTIONS)
}

#[test]
fn float64_on_the_cpu() -> Result<()> {
    check(DType::Float64, &Device::cpu(), FUNCTIONS)
}

#[test]
fn float32_on_the_gpu() -> Result<()> {
    gpus().iter().try_for_each(|gpu| check(DType::Float32, gpu, FUNCTIONS))
}

#[test]
fn float64_on_the_gpu() -> Result<()> {
    gpus().iter().try_for_each(|gpu| check(DType::Float64, gpu, FUNCTIONS))
}

#[test]
fn sines_and_cosines_never_pass_one() -> Result<()> {
    on_every_device(|device| {
        let quarters = (Tensor::arange(-5000, 5000, 1, (DType::Float32, device))? * FRAC_PI_2)?;
        let angles = (quarters.unsqueeze(1)? + Tensor::linspace(-1e-3, 1e-3, 21, device))?;
        assert_close(&angles.sin()?.abs()?.maximum(angles.cos()?.abs())?.max()?, &[1], 0.0);
        Ok(())
    })
}

#[test]
fn rounding_takes_ties_to_even_and_exact_quotients_stay_whole() -> Result<()> {
    on_every_device(|device| {
        let x = floats(&[0.5, 1.5, 2.5, -2.5, 0.49999997, 8388609.0, 1e30], device);
        assert_close(&x.round()?, &[0.0f32, 2.0, 2.0, -2.0, 0.0, 8388609.0, 1e30], 0.0);
        let divisors = Tensor::arange(1, 3000, 1, (DType::Float32, device))?;
        assert_close(&((&divisors * 11)? / &divisors)?, &[11; 2999], 0.0);
        Ok(())
    })
}
