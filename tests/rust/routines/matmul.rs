//! Matrix products of small whole numbers, which are exact in any order of summation.

use fastrand::Rng;
use tenrec::{DType, DeviceInfo, Result, Scalar};
use wgpu::naga;

use crate::support::{Sample, assert_exact, lanes, own_gpus, tensor};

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
fn thin_and_large_enough_for_bands() -> Result<()> {
    check(DType::Float32, &[[1, 1, 1501, 1103]], &EVERY_PAIR[..2])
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
    check(DType::Int32, &[[2, 31, 170, 33]], &EVERY_PAIR[..1])
}

#[test]
fn halves() -> Result<()> {
    check(DType::Float16, &[[2, 31, 17, 33], [1, 12, 36, 68], [1, 2, 132, 20]], EVERY_PAIR)?;
    check(DType::BFloat16, &[[2, 31, 9, 33], [1, 12, 8, 68]], &EVERY_PAIR[..2])
}

/// Hardware has matrices of 16 × 16, which a software adapter cannot run.
fn validate_for_a_side_of_16(code: &str) {
    let code = code.replace("mat8x8", "mat16x16").replace("SIDE = 8u", "SIDE = 16u");
    assert!(code.contains("SIDE = 16u"));
    let module = naga::front::wgsl::parse_str(&code).expect("it parses");
    let mut validator = naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all());
    validator.validate(&module).expect("it is valid");
}

#[test]
fn halves_on_cooperative_matrices() -> Result<()> {
    // A first pair goes to the GPU that may have them.
    check(DType::Float16, &[[3, 131, 163, 263], [2, 256, 128, 256]], &[[ROWS, ROWS]])?;
    check(DType::Float16, &[[2, 177, 277, 173]], &[[COLUMNS, SCATTERED]])?;

    let Some(gpu) = own_gpus().into_iter().next() else { return Ok(()) };
    // The greatest half, whose sums need float32 on the way, and the least, which is subnormal.
    let (signs, least) = ([[1.0; 120], [-1.0; 120]].concat(), 0.5f64.powi(24));
    let rows = [signs.iter().map(|sign| 65504.0 * sign).chain([2.0; 16]).collect(), vec![least; 256]];
    let a = tensor(&rows.concat().repeat(128), [256, 256], DType::Float16, &gpu);
    let b = tensor(&[1.0; 1 << 16], [256, 256], DType::Float16, &gpu);
    let y = a.matmul(&b)?;
    gpu.start_profile();
    y.ready()?;
    let kernels = gpu.stop_profile()?;
    let shaders: Vec<_> = kernels.iter().filter(|kernel| kernel.name.contains("cooperative")).collect();
    let offered =
        matches!(gpu.info(), DeviceInfo::Gpu(info) if info.features.contains(&"cooperative-matrix"));
    println!("cooperative matrices: {offered}");
    assert_eq!(!shaders.is_empty(), offered);
    shaders
        .iter()
        .for_each(|kernel| validate_for_a_side_of_16(kernel.wgsl.as_deref().expect("it is a GPU's")));
    assert_exact(&y, &[[32.0; 256], [256.0 * least; 256]].concat().repeat(128));
    Ok(())
}
