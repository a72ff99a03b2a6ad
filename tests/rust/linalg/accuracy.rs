//! Residuals and orthogonality, worked out on the host in float64.

use fastrand::Rng;
use tenrec::linalg::{self, QrMode, Triangle, Uplo};
use tenrec::ndarray::{Array1, s};
use tenrec::{DType, Device, Result, Tensor};

use super::samples::{HARDEST, Matrix, REGULAR, hard, random};
use crate::support::{gpus, tensor, values};

const PRECISIONS: [DType; 2] = [DType::Float32, DType::Float64];

fn size(a: &Matrix) -> f64 {
    a.iter().map(|x| x * x).sum::<f64>().sqrt()
}

fn matrices(x: &Tensor) -> Result<Vec<Matrix>> {
    let (x, shape) = (values(x)?, (x.shape()[1], x.shape().get(2).copied().unwrap_or(1)));
    Ok(x.chunks(shape.0 * shape.1).map(|x| Matrix::from_shape_vec(shape, x.to_vec()).unwrap()).collect())
}

/// A batch on a device, with the same rounded matrices on the host.
struct Trial {
    a: Tensor,
    names: Vec<&'static str>,
    host: Vec<Matrix>,
}

impl Trial {
    fn new(samples: &[(&'static str, Matrix)], dtype: DType, device: &Device) -> Result<Self> {
        let data: Vec<f64> = samples.iter().flat_map(|(_, a)| a.iter().copied()).collect();
        let a = tensor(&data, [samples.len(), samples[0].1.nrows(), samples[0].1.ncols()], dtype, device);
        Ok(Self { host: matrices(&a)?, a, names: samples.iter().map(|sample| sample.0).collect() })
    }

    /// Asserts that each matrix's error is within 50·n·ε of its scale. n is the shorter side, or the root
    /// of a far longer one.
    #[track_caller]
    fn within(&self, what: &str, error: impl Fn(usize, &Matrix) -> (f64, f64)) {
        let epsilon = if self.a.dtype() == DType::Float32 { f32::EPSILON.into() } else { f64::EPSILON };
        let (m, n) = self.host[0].dim();
        let unit = epsilon * m.min(n).max(m.max(n).isqrt()) as f64;
        let mut worst = (0.0, "");
        for (index, (a, name)) in self.host.iter().zip(&self.names).enumerate() {
            let (error, scale) = error(index, a);
            let (dtype, device, units) = (self.a.dtype(), self.a.device(), error / scale / unit);
            assert!(
                error <= 50.0 * unit * scale,
                "{what} of {name}, {m} × {n} {dtype} on the {device}: {units} nε"
            );
            worst = if units > worst.0 { (units, name) } else { worst };
        }
        println!(
            "{:.2} nε: {what} of {}, {m} × {n} {} on the {}",
            worst.0,
            worst.1,
            self.a.dtype(),
            self.a.device()
        );
    }

    fn orthonormal(&self, what: &str, q: &[Matrix]) {
        self.within(what, |i, _| (size(&(q[i].t().dot(&q[i]) - Matrix::eye(q[i].ncols()))), 1.0));
    }

    fn qr(&self, mode: QrMode) -> Result<()> {
        let (q, r) = linalg::qr(&self.a, mode)?;
        let (q, r) = (matrices(&q)?, matrices(&r)?);
        assert!(r.iter().all(|r| r.indexed_iter().all(|((i, j), &x)| i <= j || x == 0.0)));
        self.within("QR", |i, a| (size(&(q[i].dot(&r[i]) - a)), size(a)));
        self.orthonormal("Q", &q);
        Ok(())
    }

    fn svd(&self, full: bool) -> Result<()> {
        let (u, s, vh) = linalg::svd(&self.a, full)?;
        let (u, s, v, alone) =
            (matrices(&u)?, matrices(&s)?, matrices(&vh.mt()?)?, matrices(&linalg::svdvals(&self.a)?)?);
        assert!(s.iter().all(|s| s.iter().is_sorted_by(|a, b| a >= b) && s.iter().all(|&s| s >= 0.0)));
        let k = s[0].len();
        let product = |i: usize| (&u[i].slice(s![.., ..k]) * &s[i].t()).dot(&v[i].slice(s![.., ..k]).t());
        self.within("SVD", |i, a| (size(&(product(i) - a)), size(a)));
        self.within("svdvals", |i, a| (size(&(&alone[i] - &s[i])), size(a)));
        self.orthonormal("U", &u);
        self.orthonormal("V", &v);
        Ok(())
    }

    fn eigh(&self) -> Result<()> {
        let (w, v) = linalg::eigh(&self.a, Uplo::Lower)?;
        let (w, v, alone) =
            (matrices(&w)?, matrices(&v)?, matrices(&linalg::eigvalsh(&self.a, Uplo::Upper)?)?);
        assert!(w.iter().all(|w| w.iter().is_sorted()));
        self.within("eigh", |i, a| (size(&(a.dot(&v[i]) - &v[i] * &w[i].t())), size(a)));
        self.within("eigvalsh", |i, a| (size(&(&alone[i] - &w[i])), size(a)));
        self.orthonormal("eigenvectors", &v);
        Ok(())
    }

    fn solves(&self, rng: &mut Rng) -> Result<()> {
        let n = self.host[0].nrows();
        let b = Self::new(&[("b", random(rng, n, 3))], self.a.dtype(), self.a.device())?;
        let (x, inverse) = (matrices(&linalg::solve(&self.a, &b.a)?)?, matrices(&linalg::inv(&self.a)?)?);
        self.within("solve", |i, a| (size(&(a.dot(&x[i]) - &b.host[0])), size(a) * size(&x[i])));
        self.within("inv", |i, a| {
            (size(&(a.dot(&inverse[i]) - Matrix::eye(n))), size(a) * size(&inverse[i]))
        });
        Ok(())
    }

    fn cholesky(&self) -> Result<()> {
        let factor = linalg::cholesky(&self.a, false)?;
        let x =
            linalg::solve_triangular(&factor.mt()?, &self.a, Triangle { left: false, ..Triangle::UPPER })?;
        let (l, x) = (matrices(&factor)?, matrices(&x)?);
        assert!(l.iter().all(|l| l.indexed_iter().all(|((i, j), &x)| i >= j || x == 0.0)));
        self.within("Cholesky", |i, a| (size(&(l[i].dot(&l[i].t()) - a)), size(a)));
        self.within("solve_triangular", |i, a| (size(&(x[i].dot(&l[i].t()) - a)), size(a)));
        Ok(())
    }
}

/// Runs every factorisation that takes this shape on the hard matrices, in batches of `together`.
fn factorise(m: usize, n: usize, together: usize, dtype: DType, device: &Device) -> Result<()> {
    let rng = &mut Rng::with_seed((1000 * m + n) as u64);
    let general = hard(rng, m, n, false);
    // A software GPU takes seconds for each large matrix.
    let chosen = |samples: &[(&'static str, Matrix)]| -> Vec<_> {
        let all = !device.is_gpu() || m.min(n) <= 64;
        samples.iter().filter(|(name, _)| all || HARDEST.contains(name)).cloned().collect()
    };
    let whole = m.max(n) < 300 && (m + n) % 2 == 1;
    for samples in chosen(&general).chunks(together) {
        let trial = Trial::new(samples, dtype, device)?;
        trial.qr(if whole { QrMode::Complete } else { QrMode::Reduced })?;
        trial.svd(whole)?;
    }
    if m == n {
        let symmetric = hard(rng, n, n, true);
        chosen(&symmetric)
            .chunks(together)
            .try_for_each(|samples| Trial::new(samples, dtype, device)?.eigh())?;
        let twice = |samples: &[(&'static str, Matrix)]| {
            if together > 8 { [samples, samples].concat() } else { samples.to_vec() }
        };
        Trial::new(&twice(&general[..REGULAR + 3]), dtype, device)?.solves(rng)?;
        Trial::new(&twice(&symmetric[..REGULAR]), dtype, device)?.cholesky()?;
    }
    Ok(())
}

fn ten_thousand(dtype: DType, device: &Device) -> Result<()> {
    let rng = &mut Rng::with_seed(4);
    let mut draw = |symmetric, kinds| {
        let samples = std::iter::repeat_with(|| hard(rng, 4, 4, symmetric).into_iter().take(kinds)).flatten();
        Trial::new(&samples.take(10_000).collect::<Vec<_>>(), dtype, device)
    };
    let general = draw(false, usize::MAX)?;
    general.qr(QrMode::Reduced)?;
    general.svd(true)?;
    draw(true, usize::MAX)?.eigh()?;
    draw(true, REGULAR)?.cholesky()?;
    draw(false, REGULAR + 3)?.solves(rng)
}

#[test]
fn the_cpu_is_accurate() -> Result<()> {
    for dtype in PRECISIONS {
        for (m, n) in [(1, 1), (2, 2), (3, 3), (8, 8), (9, 9), (16, 16), (1, 4), (12, 5), (6, 15), (40, 8)] {
            factorise(m, n, 5, dtype, &Device::cpu())?;
            factorise(m, n, 99, dtype, &Device::cpu())?;
        }
        for (m, n) in [(17, 17), (48, 48), (97, 97), (31, 70), (140, 133), (2500, 6)] {
            factorise(m, n, 99, dtype, &Device::cpu())?;
        }
        ten_thousand(dtype, &Device::cpu())?;
    }
    Ok(())
}

#[test]
fn gpus_are_accurate() -> Result<()> {
    for (device, dtype) in gpus().iter().flat_map(|device| PRECISIONS.map(|dtype| (device, dtype))) {
        [(1, 1), (4, 4), (7, 7), (3, 10)]
            .into_iter()
            .try_for_each(|(m, n)| factorise(m, n, 99, dtype, device))?;
    }
    for device in gpus().iter().take(1) {
        factorise(37, 37, 6, DType::Float32, device)?;
        factorise(2100, 3, 99, DType::Float32, device)?;
    }
    Ok(())
}

#[test]
fn the_cpu_halves_large_systems() -> Result<()> {
    let (rng, n) = (&mut Rng::with_seed(5), 530);
    let a = random(rng, n, n);
    let definite = &a + &a.t() + Matrix::from_diag(&Array1::from_elem(n, n as f64));
    Trial::new(&[("definite", definite)], DType::Float32, &Device::cpu())?.cholesky()?;
    Trial::new(&[("random", a)], DType::Float32, &Device::cpu())?.solves(rng)
}

/// A QR factorisation that drops nearly dependent columns fails this.
#[test]
fn tall_correlated_columns_are_kept() -> Result<()> {
    let a = random(&mut Rng::with_seed(6), 20_000, 3) * 1e-3 + 1.0;
    let trial = Trial::new(&[("correlated", a)], DType::Float32, &Device::cpu())?;
    trial.qr(QrMode::Reduced)?;
    trial.svd(false)
}

fn at_full_size(dtype: DType, device: &Device) -> Result<()> {
    ten_thousand(dtype, device)?;
    let shapes = [(32, 32), (64, 64), (256, 256), (70, 201), (2500, 20)];
    shapes.into_iter().try_for_each(|(m, n)| factorise(m, n, 99, dtype, device))
}

#[test]
#[ignore = "slow"]
fn the_cpu_is_accurate_at_full_size() -> Result<()> {
    for dtype in PRECISIONS {
        (18..130).step_by(3).try_for_each(|n| factorise(n, n, 99, dtype, &Device::cpu()))?;
        at_full_size(dtype, &Device::cpu())?;
    }
    Ok(())
}

#[test]
#[ignore = "minutes on a software GPU"]
fn a_gpu_is_accurate_at_full_size_in_float32() -> Result<()> {
    at_full_size(DType::Float32, &gpus()[0])
}

#[test]
#[ignore = "minutes on a software GPU"]
fn a_gpu_is_accurate_at_full_size_in_float64() -> Result<()> {
    // The second GPU does float64 in software.
    ten_thousand(DType::Float64, &gpus()[1])?;
    factorise(40, 40, 99, DType::Float64, &gpus()[1])?;
    at_full_size(DType::Float64, &gpus()[0])
}
