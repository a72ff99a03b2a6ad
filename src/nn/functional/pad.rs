//! Padding.

use crate::error::{Result, ensure, named};
use crate::layout::{Layout, Shape, check_shape};
use crate::ops::choices;
use crate::{Scalar, Tensor};

choices! {
    /// What [`pad`] fills with.
    #[derive(Default)]
    PadMode {
        /// One value.
        #[default]
        Constant = "constant",
        /// A mirror image that leaves out the edge.
        Reflect = "reflect",
        /// The edge.
        Replicate = "replicate",
        /// The other end.
        Circular = "circular",
    }
}

/// The options of [`pad`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Pad {
    /// What to fill with.
    pub mode: PadMode,
    /// The constant, by default zero.
    pub value: Option<Scalar>,
}

/// Lengthens dimensions at both ends. `pad` holds the two amounts for the last dimension, then for the one
/// before, and so on. A negative amount shortens.
pub fn pad(input: &Tensor, pad: impl AsRef<[isize]>, Pad { mode, value }: Pad) -> Result<Tensor> {
    const OP: &str = "pad";
    let (pad, own) = (pad.as_ref(), input.shape());
    let (pairs, rest) = pad.as_chunks::<2>();
    ensure!(
        rest.is_empty() && pairs.len() <= own.len(),
        Argument,
        OP,
        "{pad:?} is not a pair for each of the last dimensions of {own:?}"
    );
    ensure!(
        mode == PadMode::Constant || value.is_none_or(|value| value.to_real() == Some(0.0)),
        Argument,
        OP,
        "only the constant mode takes a value"
    );
    let (amounts, mut shape) = ((0..own.len()).rev().zip(pairs), Shape::from(own));
    for (dim, &[before, after]) in amounts.clone() {
        let size = (own[dim] as isize).saturating_add(before).saturating_add(after);
        ensure!(
            size >= 0,
            Argument,
            OP,
            "{pad:?} takes more than there is from dimension {dim} of shape {own:?}"
        );
        shape[dim] = size as usize;
    }
    check_shape(OP, &shape)?;
    named(OP, || {
        if mode != PadMode::Constant {
            return amounts
                .into_iter()
                .try_fold(input.copy()?, |x, (dim, &amounts)| extend(&x, dim, amounts, mode));
        }
        let (mut kept, mut place) = (input.clone(), Layout::contiguous(&shape));
        for (dim, &[before, after]) in amounts {
            let start = before.min(0).unsigned_abs().min(own[dim]);
            let len = (own[dim] - start).saturating_sub(after.min(0).unsigned_abs());
            (kept, place) =
                (kept.sliced(dim, start, len, 1)?, place.slice(dim, before.max(0) as usize, len, 1));
        }
        let padded = Tensor::full(&shape, value.unwrap_or(0.into()), (input.dtype(), input.device()))?;
        padded.part(OP, |_| place.clone())?.copy_(kept)?;
        Ok(padded)
    })
}

/// Pads one dimension with its own elements.
fn extend(x: &Tensor, dim: usize, [before, after]: [isize; 2], mode: PadMode) -> Result<Tensor> {
    let crop = |x: &Tensor| {
        x.narrow(
            dim as isize,
            before.min(0).saturating_neg(),
            (x.shape()[dim] as isize + before.min(0) + after.min(0)).max(0) as usize,
        )
    };
    // As in PyTorch, a circle is made of what is left after shortening, and the other modes shorten last.
    let x = if mode == PadMode::Circular { crop(x)? } else { x.clone() };
    let (size, [head, tail]) = (x.shape()[dim], [before, after].map(|amount| amount.max(0) as usize));
    let needed = match mode {
        PadMode::Reflect => head.max(tail) + 1,
        PadMode::Circular => head.max(tail),
        _ => 1,
    };
    ensure!(
        needed <= size,
        Argument,
        "pad",
        "dimension {dim} of size {size} is too short to pad by {before} and {after} in this mode"
    );
    let (head, tail) = match mode {
        PadMode::Reflect => {
            (x.sliced(dim, head, head, -1)?, x.sliced(dim, size.saturating_sub(2), tail, -1)?)
        }
        PadMode::Circular => (x.sliced(dim, size - head, head, 1)?, x.sliced(dim, 0, tail, 1)?),
        _ => (x.sliced(dim, 0, head, 0)?, x.sliced(dim, size - 1, tail, 0)?),
    };
    let padded = Tensor::cat(&[head, x, tail], dim as isize)?;
    if mode == PadMode::Circular { Ok(padded) } else { crop(&padded) }
}
