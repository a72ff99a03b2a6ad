//! Matrices that are hard in different ways, made on the host.

use fastrand::Rng;
use tenrec::ndarray::{Array1, Array2, Axis};

pub type Matrix = Array2<f64>;

pub fn random(rng: &mut Rng, rows: usize, columns: usize) -> Matrix {
    Matrix::from_shape_simple_fn((rows, columns), || 2.0 * rng.f64() - 1.0)
}

/// Random orthonormal columns, by Gram and Schmidt's method done twice.
fn orthonormal(rng: &mut Rng, rows: usize, columns: usize) -> Matrix {
    let mut vectors = random(rng, columns, rows);
    for row in 0..columns {
        let (done, mut rest) = vectors.view_mut().split_at(Axis(0), row);
        let mut vector = rest.row_mut(0);
        for _ in 0..2 {
            for other in done.rows() {
                let overlap = other.dot(&vector);
                vector.scaled_add(-overlap, &other);
            }
        }
        vector /= vector.dot(&vector).sqrt();
    }
    vectors.reversed_axes()
}

/// One matrix of each kind. The first `REGULAR` have full rank and a modest condition.
pub fn hard(rng: &mut Rng, m: usize, n: usize, symmetric: bool) -> Vec<(&'static str, Matrix)> {
    let (k, left) = (m.min(n), orthonormal(rng, m, m.min(n)));
    let right = if symmetric { left.clone() } else { orthonormal(rng, n, k) };
    let with = |value: &dyn Fn(usize) -> f64| (&left * &Array1::from_shape_fn(k, value)).dot(&right.t());
    let plain = random(rng, m, n);
    let plain = if symmetric { &plain + &plain.t() } else { plain };
    let spread = with(&|i| 1.0 + i as f64);
    let by = |element: &dyn Fn(usize, usize) -> f64| Matrix::from_shape_fn((m, n), |(i, j)| element(i, j));
    vec![
        ("huge", &spread * 1e18),
        ("tiny", &spread * 1e-18),
        ("repeated", with(&|i| [1.0, 2.0, 3.0][i % 3])),
        ("identity", by(&|i, j| f64::from(i == j))),
        ("random", plain.clone()),
        ("huge and random", &plain * 1e18),
        ("opposite pairs", with(&|i| [1.0, -1.0][i % 2])),
        ("half rank", with(&|i| (i % 2 * i) as f64)),
        ("tiny and half rank", with(&|i| (i % 2) as f64 * 1e-18)),
        ("clustered", with(&|i| 1.0 + (i / 2) as f64 * 1e-7)),
        ("graded", with(&|i| 1e-16f64.powf(i as f64 / k as f64))),
        ("ones", by(&|_, _| 1.0)),
        ("zeros", by(&|_, _| 0.0)),
        ("zero rows", by(&|i, j| if i % 3 == 0 || (symmetric && j % 3 == 0) { 0.0 } else { plain[[i, j]] })),
        ("checkered", by(&|i, j| ((i + j) % 3) as f64)),
        ("Hilbert", by(&|i, j| 1.0 / (i + j + 1) as f64)),
        (
            "Wilkinson",
            by(&|i, j| if i == j { i.abs_diff(k / 2) as f64 } else { f64::from(i.abs_diff(j) == 1) }),
        ),
    ]
}

pub const REGULAR: usize = 4;
pub const HARDEST: [&str; 3] = ["huge and random", "tiny and half rank", "graded"];
