//! Indexed writes with heavy collisions, and compaction.

use fastrand::Rng;
use tenrec::{DType, Result, Scalar, ScatterReduce, Tensor};

use crate::support::{Sample, assert_exact, on_every_device};

#[test]
fn colliding_writes() -> Result<()> {
    let mut rng = Rng::with_seed(4);
    let cases = [
        (DType::Float32, 20_001, 1, 1),
        (DType::Float32, 9001, 700, 1),
        (DType::Float32, 3001, 5, 7),
        (DType::Int8, 3001, 50, 3),
    ];
    for (dtype, count, slots, width) in cases {
        // The last row is never written, and half of all writes meet in the first.
        let index = Sample::plain(&mut rng, &[count], DType::Int64, |rng| {
            (rng.usize(..slots) * rng.usize(..2)).into()
        });
        let source = Sample::plain(&mut rng, &[count, width], dtype, |rng| rng.i32(-99..100).into());
        let folded = |fold: &dyn Fn(f64, f64) -> f64| {
            let mut target = vec![1.0; (slots + 1) * width];
            for (slot, row) in index.values().into_iter().zip(source.values().chunks(width)) {
                target[slot as usize * width..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(old, &new)| *old = fold(*old, new));
            }
            target
        };
        let sums =
            folded(&|old, new| if dtype.is_float() { old + new } else { ((old + new) as i64 as i8).into() });
        on_every_device(|device| {
            let (x, rows, source) =
                (Tensor::ones([slots + 1, width], (dtype, device))?, index.on(device), source.on(device));
            let each = rows.unsqueeze(1)?.expand_as(&source)?;
            assert_exact(&x.index_add(0, &rows, &source, 1)?, &sums);
            assert_exact(
                &x.scatter_reduce(0, &each, &source, ScatterReduce::Amax, true)?,
                &folded(&f64::max),
            );
            assert_exact(&x.scatter(0, &each, &source)?, &folded(&|_, new| new));
            assert_exact(&x.set(&rows, &source)?, &folded(&|_, new| new));
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn compaction_keeps_the_order() -> Result<()> {
    for (len, density) in [(70_001, 0.3), (5000, 0.0), (5000, 1.0)] {
        let flags = Sample::plain(&mut Rng::with_seed(5), &[len], DType::Bool, |rng| {
            Scalar::from(rng.f64() < density)
        });
        let kept: Vec<usize> =
            (0..len).zip(flags.values()).filter(|&(_, flag)| flag != 0.0).map(|(at, _)| at).collect();
        on_every_device(|device| {
            assert_exact(&flags.on(device).nonzero()?, &kept);
            assert_exact(
                &Tensor::arange(0, len, 1, (DType::Float32, device))?.masked_select(&flags.on(device))?,
                &kept,
            );
            Ok(())
        })?;
    }
    Ok(())
}
