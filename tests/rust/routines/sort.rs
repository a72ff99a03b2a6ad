//! Sorting against the standard library's stable sort.

use std::cmp::Ordering;

use fastrand::Rng;
use tenrec::{DType, Result, Scalar, Sort, TopK};

use crate::support::{Sample, assert_exact, eighths, on_every_device};

/// NaN is greatest, and the zeros are equal.
fn order(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

fn check(dtype: DType, draw: impl Fn(&mut Rng) -> Scalar) -> Result<()> {
    // Rows that share a block, a full block, one merge and several, and both radix sizes.
    for (turn, [rows, len]) in
        [[431, 5], [3, 300], [2, 1024], [2, 1025], [3, 5001], [1, 40_003]].into_iter().enumerate()
    {
        let (x, descending) =
            (Sample::plain(&mut Rng::with_seed(3), &[rows, len], dtype, &draw), turn % 2 == 1);
        let (mut sorted, mut positions) = (Vec::new(), Vec::new());
        for row in x.values().chunks(len) {
            let mut places: Vec<usize> = (0..len).collect();
            places.sort_by(|&a, &b| if descending { order(row[b], row[a]) } else { order(row[a], row[b]) });
            sorted.extend(places.iter().map(|&place| row[place]));
            positions.extend(places);
        }
        let leading: Vec<usize> = positions.chunks(len).flat_map(|row| &row[..4]).copied().collect();
        let middle: Vec<f64> =
            sorted.chunks(len).map(|row| row[if descending { len / 2 } else { (len - 1) / 2 }]).collect();
        on_every_device(|device| {
            let x = x.on(device);
            let (values, places) = x.sort(Sort { dim: 1, descending })?;
            assert_exact(&places, &positions);
            assert_exact(&values, &sorted);
            assert_exact(&x.topk(4, TopK { dim: 1, largest: descending })?.1, &leading);
            if !dtype.is_float() {
                assert_exact(&x.median_dim(1, false)?.0, &middle);
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn floats_with_ties_and_special_values() -> Result<()> {
    check(DType::Float32, |rng| match rng.usize(..4) {
        0 => [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e-42, -1e-42][rng.usize(..7)]
            .into(),
        1 => f32::from_bits(rng.u32(..)).into(),
        _ => eighths(rng),
    })
}

#[test]
fn integers_that_differ_in_either_word() -> Result<()> {
    check(DType::Int64, |rng| ((rng.i64(-40..40) << 40) + (rng.i64(..) & 0x8000_0003)).into())
}
