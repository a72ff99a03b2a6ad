//! The greatest element of each window.

use super::{MaxPool, windows};
use crate::error::{Result, ensure, named};
use crate::kernel::{Routine, Window};
use crate::layout::Shape;
use crate::ops::Takes;
use crate::{DType, Tensor};

/// Windows are counted in a float32.
const MOST_TAPS: usize = 1 << 24;

/// The values, and their int32 positions if `locate` is set.
pub(super) fn max_pool(
    op: &'static str,
    rank: usize,
    input: &Tensor,
    options: &MaxPool,
    locate: bool,
) -> Result<(Tensor, Option<Tensor>)> {
    let ((slides, shape), dtype) =
        (windows(op, rank, input, options)?, Takes::Numbers.check(op, input.dtype())?);
    Takes::Floats.check(op, dtype).or_else(|_| Takes::Integers.check(op, dtype))?;
    let window = Window::new(&slides);
    ensure!(
        window.taps() <= MOST_TAPS,
        Limit,
        op,
        "a window of {} elements is past the limit of {MOST_TAPS}",
        window.taps()
    );
    named(op, || {
        if input.numel() == 0 {
            return Ok((
                input.reshaped(&shape)?,
                Some(Tensor::zeros(&shape, (DType::Int32, input.device()))?),
            ));
        }
        let x = input.to(if dtype.is_float() { dtype.arithmetic() } else { DType::Float64 })?;
        let locate = locate || !dtype.is_float() || x.is_tracked();
        let results = &[(x.dtype(), &shape[..]), (DType::Int32, &shape[..])][..1 + usize::from(locate)];
        let mut outputs = x
            .snapshot()
            .produce_all(Routine::MaxPool(window.into()), &[], results)?
            .into_iter()
            .map(Tensor::new);
        let (values, indices) = (outputs.next().expect("there is an output"), outputs.next());
        let values = match &indices {
            Some(indices) if !dtype.is_float() => picked(input, indices, window)?,
            Some(indices) => with_gradient(&values, &x, indices, window)?,
            None => values,
        };
        Ok((values.to(dtype)?, indices))
    })
}

/// The elements of each plane at its `indices`.
fn picked(x: &Tensor, indices: &Tensor, window: Window) -> Result<Tensor> {
    let rows = |x: &Tensor, len: usize| x.reshaped(&[x.numel() / len, len]);
    rows(x, window.plane())?
        .pick_along("max_pool", 1, &rows(indices, window.places())?, false)?
        .reshaped(indices.shape())
}

fn with_gradient(values: &Tensor, x: &Tensor, indices: &Tensor, window: Window) -> Result<Tensor> {
    let shape = Shape::from(x.shape());
    let gradient = move |g: &Tensor, [indices]: [&Tensor; 1]| {
        let spread = g.snapshot().produce_all(
            Routine::Unpool(window.into()),
            &[&indices.value()],
            &[(g.dtype(), &shape)],
        )?;
        Tensor::new(spread[0].clone())
            .record("unpool")
            .wrt(g, [indices], move |g, [indices]| picked(g, indices, window))
            .finish()
    };
    values.record("max_pool").wrt(x, [indices], gradient).finish()
}
