//! Matrix products of small whole numbers, which are exact in any order of summation.

use fastrand::Rng;
use tenrec::{DType, Result, Scalar};

use crate::support::{Sample, assert_exact, lanes};

/// How an operand lies in memory: the steps of `[batch, row, column]` from the innermost, and an offset.
type Arrangement = ([(usize, isize); 3], usize);

const ROWS: Arrangement = ([(2, 1), (1, 1), (0, 1)], 0);
const COLUMNS: Arrangement = ([(1, 1), (2, 1), (0, 1)], 0);
const SCATTERED: Arrangement = ([(2, -2), (1, 1), (0, 0)], 1);
const EVERY_PAIR: &[[Arrangement; 2]] =
    &[[ROWS, ROWS], [ROWS, COLUMNS], [COLUMNS, ROWS], [COLUMNS, COLUMNS], [SCATTERED, SCATTERED]];

fn check(dtype: DType, sizes: &[[usize; 4]], arrangements: &[[Arrangement; 2]]) -> Result<()> {
    let (mut rng, small) = (Rng::with_seed(1), |rng: &mut Rng| Scalar::from(rng.i32(-3..4)));
    for &[batches, m, k, n] in sizes {
        for (turn, &[left, right]) in arrangements.iter().enumerate() {
            let a = Sample::laid_out(&mut rng, &[batches, m, k], dtype, left.0.into(), left.1, small);
            let b = Sample::laid_out(&mut rng, &[batches, k, n], dtype, right.0.into(), right.1, small);
            let bias = Sample::plain(&mut rng, &[n], dtype, small);
            let (x, y, mut expected) = (a.values(), b.values(), bias.values().repeat(batches * m));
            for (row, sums) in expected.chunks_mut(n).enumerate() {
                for (factor, line) in x[row * k..][..k].iter().zip(y[row / m * k * n..].chunks(n)) {
                    sums.iter_mut().zip(line).for_each(|(sum, value)| *sum += factor * value);
                }
            }
            for device in &lanes(turn) {
                println!("{batches} × {m} × {k} × {n}, {left:?} by {right:?}");
                assert_exact(&(a.on(device).matmul(&b.on(device))? + bias.on(device))?, &expected);
            }
        }
    }
    Ok(())
}

#[test]
fn around_the_edges_of_tiles() -> Result<()> {
    check(
        DType::Float32,
        &[[1, 9, 1, 9], [1, 63, 17, 65], [1, 64, 32, 64], [1, 65, 15, 129], [1, 12, 20, 68]],
        EVERY_PAIR,
    )
}

#[test]
fn thin() -> Result<()> {
    let sizes =
        [[1, 1, 1, 1], [1, 1, 300, 77], [1, 77, 300, 1], [1, 8, 64, 100], [1, 101, 33, 5], [1, 1, 5, 9001]];
    check(DType::Float32, &sizes, EVERY_PAIR)
}

#[test]
fn deep_enough_to_split() -> Result<()> {
    check(DType::Float32, &[[1, 17, 3001, 19], [1, 1, 70_001, 1], [2, 3, 9000, 20]], &EVERY_PAIR[..2])
}

#[test]
fn batches() -> Result<()> {
    check(DType::Float32, &[[3, 13, 7, 21], [301, 2, 3, 2], [9, 70, 65, 70]], EVERY_PAIR)
}

#[test]
fn large_enough_for_wide_tiles_and_threads() -> Result<()> {
    check(
        DType::Float32,
        &[[1, 1411, 9, 1413], [33, 132, 20, 132], [1, 150, 600, 301], [1, 1, 700, 900]],
        &EVERY_PAIR[..2],
    )
}

#[test]
fn other_dtypes() -> Result<()> {
    check(
        DType::Float64,
        &[[2, 31, 17, 33], [1, 1, 5000, 37], [1, 37, 50, 1], [1, 150, 600, 131]],
        EVERY_PAIR,
    )?;
    check(DType::Float16, &[[2, 31, 17, 33]], &EVERY_PAIR[..1])?;
    check(DType::Int32, &[[2, 31, 170, 33]], &EVERY_PAIR[..1])
}
