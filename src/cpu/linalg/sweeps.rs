//! The implicit QR algorithm, for a symmetric tridiagonal or an upper bidiagonal matrix of moderate scale. It
//! works in float64, where no square overflows.

use super::rotations::Rotations;
use crate::Result;
use crate::cpu::vector::Float;

/// The sweeps for each value after which it has failed. It usually takes under two.
const PATIENCE: usize = 30;
/// A rotation is left out if the square of its length is under this.
const LEAST_SQUARE: f64 = 1e-280;

pub(super) struct Diagonals {
    pub main: Vec<f64>,
    pub off: Vec<f64>,
}

/// The cosine and sine that turn `[x, y]` onto the first axis, and its length.
#[inline(always)]
fn givens(x: f64, y: f64) -> (f64, f64, f64) {
    let square = x * x + y * y;
    if square < LEAST_SQUARE {
        return (1.0, 0.0, x);
    }
    // The root and the reciprocal do not wait for each other.
    let (length, reciprocal) = (square.sqrt(), 1.0 / square);
    (x * reciprocal * length, y * reciprocal * length, length)
}

/// Wilkinson's shift: the eigenvalue of `[[first, off], [off, last]]` that is nearer to `last`.
fn shift(first: f64, off: f64, last: f64) -> f64 {
    let half = (first - last) / 2.0;
    last - off * off / (half + (half * half + off * off).sqrt().copysign(half))
}

impl Diagonals {
    pub fn new(n: usize) -> Self {
        Self { main: vec![0.0; n], off: vec![0.0; n - 1] }
    }

    /// Sweeps until what is off the diagonal is negligible in the precision `W`, and tells whether it is.
    pub fn converge<W: Float>(&mut self, symmetric: bool, sides: &mut [Rotations<W>; 2]) -> Result<bool> {
        let epsilon = W::epsilon().into_f64();
        let floor =
            self.main.iter().chain(&self.off).fold(0.0, |most, x| x.abs().max(most)) * epsilon / 1024.0;
        let mut last = self.main.len() - 1;
        for _ in 0..PATIENCE * self.main.len() {
            let (d, e) = (&mut self.main, &mut self.off);
            let negligible = |i: usize| e[i].abs() <= floor + epsilon * (d[i].abs() + d[i + 1].abs());
            let Some(coupled) = (0..last).rfind(|&i| !negligible(i)) else { return Ok(true) };
            let first = (0..coupled).rfind(|&i| negligible(i)).map_or(0, |i| i + 1);
            last = coupled + 1;
            if first > 0 {
                e[first - 1] = 0.0;
            }
            let (d, e) = (&mut d[first..=last], &mut e[first..last]);
            let [rows, columns] = sides.each_mut().map(|side| side.chain(first, e.len()));
            if symmetric {
                tridiagonal(d, e, rows?);
            } else if d.iter().all(|x| x.abs() > floor) {
                bidiagonal(d, e, rows?, columns?);
            } else {
                d.iter_mut().filter(|x| x.abs() <= floor).for_each(|x| *x = 0.0);
                unshifted(d, e, rows?, columns?);
            }
        }
        Ok(false)
    }
}

/// Keeps a rotation, if the vectors are wanted.
#[inline(always)]
fn keep<W: Float>(chain: &mut [[W; 2]], at: usize, cos: f64, sin: f64) {
    if let Some(rotation) = chain.get_mut(at) {
        *rotation = [W::from_f64(cos), W::from_f64(sin)];
    }
}

fn tridiagonal<W: Float>(d: &mut [f64], e: &mut [f64], chain: &mut [[W; 2]]) {
    let last = e.len();
    let (mut x, mut bulge) = (d[0] - shift(d[last - 1], e[last - 1], d[last]), e[0]);
    let (mut here, mut off, mut bulge_square) = (d[0], e[0], e[0] * e[0]);
    // Each rotation waits for the one before, so the next `x` and square are made without waiting for a root.
    for k in 0..last {
        let mut square = x * x + bulge_square;
        let mut length = square.sqrt();
        let mut root = length;
        if square < LEAST_SQUARE {
            (length, x, bulge, bulge_square, square, root) = (x, 1.0, 0.0, 0.0, 1.0, 1.0);
        }
        let reciprocal = 1.0 / square;
        let (cos, sin) = (x * reciprocal * root, bulge * reciprocal * root);
        keep(chain, k, cos, sin);
        if k > 0 {
            e[k - 1] = length;
        }
        let (turn, next) =
            ((d[k + 1] - here) * bulge + (off + off) * x, e.get(k + 1).copied().unwrap_or(0.0));
        let moved = bulge * turn * reciprocal;
        (d[k], here) = (here + moved, d[k + 1] - moved);
        (x, bulge_square) = (x * turn * reciprocal - off, bulge_square * (next * next) * reciprocal);
        (bulge, off) = (sin * next, cos * next);
    }
    (d[last], e[last - 1]) = (here, x);
}

/// Golub and Kahan's sweep.
fn bidiagonal<W: Float>(d: &mut [f64], e: &mut [f64], rows: &mut [[W; 2]], columns: &mut [[W; 2]]) {
    let last = e.len();
    let square = |i: usize| d[i] * d[i] + if i > 0 { e[i - 1] * e[i - 1] } else { 0.0 };
    let (mut x, mut bulge) =
        (square(0) - shift(square(last - 1), d[last - 1] * e[last - 1], square(last)), d[0] * e[0]);
    let (mut here, mut off) = (d[0], e[0]);
    for k in 0..last {
        let (cos, sin, length) = givens(x, bulge);
        keep(columns, k, cos, sin);
        if k > 0 {
            e[k - 1] = length;
        }
        let (beside, below) = (cos * off - sin * here, cos * d[k + 1]);
        let (cos, sin, length) = givens(cos * here + sin * off, sin * d[k + 1]);
        keep(rows, k, cos, sin);
        let next = e.get(k + 1).copied().unwrap_or(0.0);
        (d[k], here) = (length, cos * below - sin * beside);
        (x, bulge, off) = (cos * beside + sin * below, sin * next, cos * next);
    }
    (d[last], e[last - 1]) = (here, x);
}

/// Demmel and Kahan's sweep with no shift, which moves a zero on the diagonal to its end and frees it there.
fn unshifted<W: Float>(d: &mut [f64], e: &mut [f64], rows: &mut [[W; 2]], columns: &mut [[W; 2]]) {
    let (last, mut right, mut left) = (e.len(), (1.0, 0.0, 0.0), (1.0, 0.0, 0.0));
    for k in 0..last {
        right = givens(d[k] * right.0, e[k]);
        if k > 0 {
            e[k - 1] = left.1 * right.2;
        }
        left = givens(left.0 * right.2, d[k + 1] * right.1);
        d[k] = left.2;
        keep(columns, k, right.0, right.1);
        keep(rows, k, left.0, left.1);
    }
    let rest = d[last] * right.0;
    (d[last], e[last - 1]) = (rest * left.0, rest * left.1);
}
