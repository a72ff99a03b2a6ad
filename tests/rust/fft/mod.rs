//! Fourier transforms, against sums taken straight from the definition.

mod short_time;

use std::f64::consts::TAU;

use tenrec::fft::{self, FftOptions, FftnOptions, Normalization};
use tenrec::{Complex64, DType, Device, Generator, Result, Tensor, autograd};

use crate::support::{assert_close, assert_exact, assert_fails, floats, gpus, on_every_device, own_gpus};

fn noise(shape: &[usize], dtype: DType, device: &Device) -> Result<Tensor> {
    Generator::new(shape.iter().sum::<usize>() as u64).randn(shape, dtype)?.to_device(device)
}

fn elements(x: &Tensor) -> Result<Vec<Complex64>> {
    x.detach().to_device(&Device::cpu())?.to(DType::Complex128)?.to_vec()
}

fn points(n: usize) -> FftOptions {
    FftOptions { n: Some(n), ..Default::default() }
}

fn frequency(row: &[Complex64], index: usize) -> Complex64 {
    let root = |at: usize| Complex64::cis(-TAU * (at * index % row.len()) as f64 / row.len() as f64);
    row.iter().enumerate().map(|(at, x)| x * root(at)).sum()
}

/// A few units in the last place, relative to the size of a typical element.
fn tolerance(dtype: DType) -> f64 {
    if dtype.to_real() == DType::Float64 { 1e-13 } else { 4e-6 }
}

#[track_caller]
fn assert_same(actual: &Tensor, expected: &Tensor) -> Result<()> {
    assert_eq!(actual.shape(), expected.shape());
    let pairs = elements(actual)?.into_iter().zip(elements(expected)?);
    let (worst, size) = pairs.fold((0f64, 0.0), |(worst, size), (a, b)| {
        (worst.max((a - b).norm()), size + b.norm() + 0.0 * a.norm())
    });
    assert!(
        worst <= tolerance(actual.dtype()) * (size / actual.numel() as f64 + 1.0),
        "{worst} in {actual:?}"
    );
    Ok(())
}

/// Checks some frequencies of the last row, and then the way back.
fn check_length(rows: usize, len: usize, dtype: DType, device: &Device) -> Result<()> {
    let x = noise(&[rows, len], dtype, device)?;
    let spectrum = if x.is_complex() { fft::fft(&x, ())? } else { fft::rfft(&x, ())? };
    let (row, found) = (elements(&x.select(0, -1)?)?, elements(&spectrum.select(0, -1)?)?);
    for index in (0..found.len()).rev().step_by(found.len() / 7 + 1).chain([0]) {
        let error = (found[index] - frequency(&row, index)).norm();
        assert!(error <= tolerance(dtype) * (len as f64).sqrt(), "{error} at {index} of {len} {dtype}");
    }
    assert_same(
        &if x.is_complex() { fft::ifft(&spectrum, ())? } else { fft::irfft(&spectrum, points(len))? },
        &x,
    )
}

#[test]
fn every_kind_of_length_matches_the_definition() -> Result<()> {
    // Small ones, each size of prime, the limits of workgroup memory, and several passes.
    let lengths = (1..=12).chain([59, 61, 67, 134, 360, 512, 513, 1024, 1025, 2 * 61 * 59, 4096, 30_030]);
    on_every_device(|device| {
        for (turn, len) in lengths.clone().enumerate() {
            let double = [DType::Float64, DType::Complex128][turn % 2];
            [DType::Float32, DType::Complex64, double]
                .iter()
                .try_for_each(|&dtype| check_length(3, len, dtype, device))?;
        }
        Ok(())
    })
}

#[test]
fn a_prime_length_past_a_million_round_trips() -> Result<()> {
    [Device::cpu()]
        .iter()
        .chain(gpus().last())
        .try_for_each(|device| check_length(1, 1_000_003, DType::Complex64, device))
}

#[test]
fn many_rows_are_shared_among_threads_and_dispatches() -> Result<()> {
    [Device::cpu()]
        .iter()
        .chain(gpus().first())
        .try_for_each(|device| check_length(70_001, 16, DType::Float64, device))
}

#[test]
fn a_new_length_compiles_nothing() -> Result<()> {
    for gpu in &own_gpus() {
        let run = |len: usize| {
            fft::fft(&noise(&[2, len], DType::Complex64, gpu)?, ())?.ready().map(|()| gpu.stats())
        };
        let (warm, short, long) = (run(8)?, run(1000)?, run(3 << 12)?);
        assert_eq!(
            [short.kernels - warm.kernels, long.kernels - short.kernels, long.compiles],
            [2, 3, warm.compiles]
        );
    }
    Ok(())
}

#[test]
fn several_dimensions_are_one_after_another() -> Result<()> {
    on_every_device(|device| {
        let (x, norm) = (noise(&[5, 4, 6], DType::Float32, device)?, Normalization::Ortho);
        let along = |dim, n| FftOptions { n: Some(n), dim, norm };
        let options = FftnOptions { s: Some(vec![9, 3]), dim: [2, 0].into(), norm };
        let spectrum = fft::rfftn(&x, options.clone())?;
        assert_same(&spectrum, &fft::fft(&fft::fft(&x, along(0, 3))?, along(2, 9))?.narrow(0, 0, 2)?)?;
        assert_same(&fft::irfftn(&spectrum, options)?.narrow(2, 0, 6)?, &x.narrow(0, 0, 3)?)?;
        assert_same(&fft::hfft2(&fft::ihfft2(&x, ())?, ())?, &x)
    })
}

/// For a linear map, the gradient is the adjoint, and the gradient of that is the map again.
#[test]
fn gradients_are_adjoints() -> Result<()> {
    type Transform = fn(&Tensor, FftOptions) -> Result<Tensor>;
    let transforms: [(Transform, DType); 5] = [
        (fft::fft, DType::Float32),
        (fft::ifft, DType::Complex64),
        (fft::rfft, DType::Float32),
        (fft::irfft, DType::Complex64),
        (fft::hfft, DType::Complex64),
    ];
    let inner = |a: &Tensor, b: &Tensor| -> Result<f64> {
        Ok(elements(a)?.iter().zip(elements(b)?).map(|(a, b)| (a.conj() * b).re).sum())
    };
    on_every_device(|device| {
        for ((transform, dtype), len) in
            transforms.iter().flat_map(|&case| [6, 7, 134].map(|len| (case, len)))
        {
            let x = noise(&[2, len - 1], dtype, device)?.requires_grad_(true)?;
            let y = transform(&x, points(len))?;
            let g = noise(y.shape(), y.dtype(), device)?.requires_grad_(true)?;
            let back = |y: &Tensor, x: &Tensor, g: &Tensor| -> Result<Tensor> {
                let options = autograd::GradOptions {
                    grad_outputs: vec![Some(g.clone())],
                    create_graph: true,
                    ..Default::default()
                };
                Ok(autograd::grad(std::slice::from_ref(y), std::slice::from_ref(x), options)?
                    .remove(0)
                    .expect("it is used"))
            };
            let gradient = back(&y, &x, &g)?;
            assert!((inner(&y, &g)? - inner(&x, &gradient)?).abs() < 1e-4 * len as f64, "{len} {dtype}");
            assert_same(&back(&gradient, &g, &x.detach())?, &y)?;
        }
        Ok(())
    })
}

#[test]
fn frequencies_and_windows_are_pytorchs() -> Result<()> {
    on_every_device(|device| {
        let shifted = fft::fftshift(&fft::fftfreq(5, 0.1, device)?, ..)?;
        assert_exact(&shifted, &[-4, -2, 0, 2, 4]);
        assert_exact(&fft::ifftshift(&shifted, 0)?, &[0, 2, 4, -4, -2]);
        assert_exact(&fft::rfftfreq(4, 1.0, device)?, &[0.0, 0.25, 0.5]);
        assert_close(&fft::hann_window(4, true, device)?, &[0.0, 0.5, 1.0, 0.5], 1e-6);
        assert_close(&fft::hamming_window(3, false, device)?, &[0.08, 1.0, 0.08], 1e-6);
        assert_close(&fft::blackman_window(4, true, device)?, &[0.0, 0.34, 1.0, 0.34], 1e-6);
        Ok(())
    })
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let x = floats(&[1.0], &Device::cpu());
    assert_fails(fft::fft(&x, points(0)), "argument", "fft", "0 points");
    assert_fails(fft::irfft(&x, ()), "argument", "irfft", "0 points");
    assert_fails(fft::ifft(&x, points(usize::MAX)), "limit", "ifft", "past the limit");
    assert_fails(fft::fft(&x.sum(..)?, ()), "dimension", "fft", "scalar");
    assert_fails(fft::fft2(&x, ()), "dimension", "fft2", "-2");
    assert_fails(fft::rfft(&x.to(DType::Complex64)?, ()), "dtype", "rfft", "real numbers");
    assert_fails(
        fft::fftn(&x, FftnOptions { s: Some(vec![2, 2]), ..Default::default() }),
        "argument",
        "fftn",
        "do not match",
    );
    assert_eq!(fft::rfft(&Tensor::zeros([0, 8], ())?, ())?.shape(), [0, 5]);
    Ok(())
}
