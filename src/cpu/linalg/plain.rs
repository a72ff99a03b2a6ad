//! The methods for one matrix in wasm, where faer's would be a twentieth of the download. They work a row at
//! a time, which is enough since a matrix that is not for a spectrum comes in narrow pieces.

use fearless_simd::Simd;

use super::householder::reflection;
use super::single::eliminate;
use super::sweeps::Diagonals;
use crate::Result;
use crate::cpu::Buffer;
use crate::cpu::rows::sum_over;
use crate::cpu::simd::with_simd;
use crate::cpu::vector::{Float, Lanes};
use crate::kernel::linalg::{Linalg, Task};

pub(super) trait Field: Float {}
impl<W: Float> Field for W {}

/// Float32 is worked on in float64, since a second copy of all this is not worth its download either.
pub(super) type Single = f64;

fn dot<W: Float>(a: &[W], b: &[W]) -> W {
    #[inline(always)]
    fn run<S: Simd, W: Float>(simd: S, rows: [&[W]; 2]) -> W {
        sum_over(
            simd,
            rows,
            #[inline(always)]
            |[a, b]: [Lanes<S, W>; 2]| a * b,
        )
    }
    if a.is_empty() { W::zero() } else { with_simd!(simd => run(simd, [a, b])) }
}

fn add_multiple<W: Float>(target: &mut [W], factor: W, row: &[W]) {
    with_simd!(_simd => target.iter_mut().zip(row).for_each(|(x, &y)| *x += factor * y));
}

/// Turns `x` into the direction of the reflection that leaves only its first element. It gives that element,
/// and the reflection's weight.
fn reflector<W: Float>(x: &mut [W]) -> (W, W) {
    let (head, tail) = (std::mem::replace(&mut x[0], W::one()), dot(&x[1..], &x[1..]));
    let [beta, scale, weight] = reflection(head, tail);
    x[1..].iter_mut().for_each(|x| *x *= scale);
    (beta, weight)
}

fn reflect<W: Float>(x: &mut [W], direction: &[W], weight: W) {
    add_multiple(x, -weight * dot(x, direction), direction);
}

/// The memory that serves each matrix of a batch in turn.
pub(super) struct Methods<W> {
    /// For a spectrum, two matrices whose rows end in reflectors: the whole ones, and the inner ones.
    reflectors: Buffer,
    /// The weights of each, and room for one row.
    weights: Vec<W>,
}

impl<W: Float> Methods<W> {
    pub fn new(Linalg { task, columns, .. }: Linalg) -> Result<Self> {
        let n = if let Task::Spectrum { .. } = task { columns } else { 0 };
        Ok(Self {
            reflectors: Buffer::for_elements(n * n, 2 * size_of::<W>())?,
            weights: vec![W::zero(); 3 * n],
        })
    }

    pub fn lu(&mut self, a: &mut [W], order: &mut [u32], n: usize) -> usize {
        eliminate(a, order, n)
    }

    pub fn cholesky(&mut self, a: &mut [W], n: usize) -> Option<usize> {
        for i in 0..n {
            let (above, row) = a[..(i + 1) * n].split_at_mut(i * n);
            for (j, earlier) in above.chunks_exact(n).enumerate() {
                row[j] = (row[j] - dot(&row[..j], &earlier[..j])) / earlier[j];
            }
            row[i] = (row[i] - dot(&row[..i], &row[..i])).sqrt();
            if !(row[i] > W::zero() && row[i].is_finite()) {
                return Some(i);
            }
        }
        None
    }

    pub fn substitute(&mut self, columns: &[W], b: &mut [W], [m, n]: [usize; 2], upper: bool, unit: bool) {
        for k in (0..m).map(|step| if upper { m - 1 - step } else { step }) {
            let ((above, rest), column) = (b.split_at_mut(k * n), &columns[k * m..][..m]);
            let (solved, below) = rest.split_at_mut(n);
            if !unit {
                solved.iter_mut().for_each(|x| *x /= column[k]);
            }
            let (rows, factors) = if upper { (above, column) } else { (below, &column[k + 1..]) };
            rows.chunks_exact_mut(n)
                .zip(factors)
                .for_each(|(row, &factor)| add_multiple(row, -factor, solved));
        }
    }

    pub fn reduce(&mut self, a: &[W], symmetric: bool, Diagonals { main, off, .. }: &mut Diagonals) {
        let n = main.len();
        let (whole, inner) = self.reflectors.elements_mut::<W>().split_at_mut(n * n);
        let (whole_weights, rest) = self.weights.split_at_mut(n);
        let (inner_weights, sums) = rest.split_at_mut(n);
        whole.copy_from_slice(a);
        if symmetric {
            (0..n).for_each(|i| (i..n).for_each(|j| whole[i * n + j] = a[j * n + i]));
        }
        for k in 0..n {
            let ((row, later), v) = (whole[k * n..].split_at_mut(n), &mut inner[k * n..][k + 1..n]);
            if symmetric {
                main[k] = row[k].into_f64();
                v.copy_from_slice(&row[k + 1..]);
            } else {
                let (first, weight) = reflector(&mut row[k..]);
                (main[k], whole_weights[k]) = (first.into_f64(), weight);
                for (other, x) in later.chunks_exact_mut(n).zip(&mut *v) {
                    reflect(&mut other[k..], &row[k..], weight);
                    *x = other[k];
                }
            }
            if v.is_empty() {
                break;
            }
            let ((first, weight), sums) = (reflector(v), &mut sums[k + 1..]);
            (off[k], inner_weights[k]) = (first.into_f64(), weight);
            sums.fill(W::zero());
            // Of a symmetric matrix, only the upper triangle is kept up.
            for (i, other) in later.chunks_exact(n).map(|other| &other[k + 1..]).enumerate() {
                let start = if symmetric { i } else { 0 };
                add_multiple(&mut sums[start..], weight * v[i], &other[start..]);
                if symmetric {
                    sums[i] += weight * dot(&other[i + 1..], &v[i + 1..]);
                }
            }
            if symmetric {
                add_multiple(sums, -weight * dot(sums, v) / W::from_f64(2.0), v);
            }
            for (i, other) in later.chunks_exact_mut(n).map(|other| &mut other[k + 1..]).enumerate() {
                let start = if symmetric { i } else { 0 };
                add_multiple(&mut other[start..], -v[i], &sums[start..]);
                if symmetric {
                    add_multiple(&mut other[i..], -sums[i], &v[i..]);
                }
            }
        }
    }

    pub fn restore(&mut self, vectors: &mut [W], inner: bool, _symmetric: bool) {
        /// So many vectors stay in cache while the reflectors pass.
        const BAND: usize = 16;
        let (n, skip) = (self.weights.len() / 3, usize::from(inner));
        let (reflectors, weights) =
            (&self.reflectors.elements::<W>()[skip * n * n..], &self.weights[skip * n..]);
        for band in vectors.chunks_mut(BAND * n) {
            for k in (0..n - skip).rev() {
                for vector in band.chunks_exact_mut(n) {
                    reflect(&mut vector[k + skip..], &reflectors[k * n..][k + skip..n], weights[k]);
                }
            }
        }
    }
}
