//! The sizes that describe a sliding window, and their checks.

use smallvec::SmallVec;

use crate::Tensor;
use crate::error::{Result, ensure};
use crate::kernel::Slide;
use crate::layout::{MAX_ELEMENTS, Shape, check_shape};

/// A size for each spatial dimension, or one for them all: `3` and `[3, 5]` both convert to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent(pub(crate) SmallVec<usize, 3>);

impl From<usize> for Extent {
    fn from(size: usize) -> Self {
        Self(SmallVec::from([size]))
    }
}

impl From<&[usize]> for Extent {
    fn from(sizes: &[usize]) -> Self {
        Self(sizes.into())
    }
}

impl<const N: usize> From<[usize; N]> for Extent {
    fn from(sizes: [usize; N]) -> Self {
        sizes[..].into()
    }
}

impl Extent {
    /// One size for each of `rank` dimensions, none below `least`.
    pub(crate) fn each(&self, op: &'static str, what: &str, rank: usize, least: usize) -> Result<Shape> {
        let sizes = &self.0;
        ensure!(
            [1, rank].contains(&sizes.len()),
            Argument,
            op,
            "the {what} {sizes:?} is not for {rank} dimensions"
        );
        let within = sizes.iter().all(|size| (least..=MAX_ELEMENTS).contains(size));
        ensure!(within, Argument, op, "the {what} {sizes:?} must be from {least} to {MAX_ELEMENTS}");
        Ok(sizes.iter().copied().cycle().take(rank).collect())
    }
}

pub(super) type Slides = SmallVec<Slide, 3>;

/// A window along one dimension, in numbers wide enough that a user's cannot overflow them.
#[derive(Clone, Copy)]
pub(super) struct Proposal {
    pub input: i64,
    pub taps: i64,
    pub stride: i64,
    pub dilation: i64,
    pub padding: i64,
}

impl Proposal {
    pub fn new([input, taps, stride, dilation, padding]: [usize; 5]) -> Self {
        let [input, taps, stride, dilation, padding] =
            [input, taps, stride, dilation, padding].map(|size| size as i64);
        Self { input, taps, stride, dilation, padding }
    }

    pub fn span(self) -> i64 {
        (self.taps - 1) * self.dilation + 1
    }

    /// The places that fit, with `extra` more padding at the end than at the start.
    pub fn places(self, extra: i64) -> i64 {
        (self.input + 2 * self.padding + extra - self.span()).div_euclid(self.stride) + 1
    }
}

/// Checks windows, each with its number of places, over an input of `shape`.
pub(super) fn settle(op: &'static str, shape: &[usize], proposals: &[(Proposal, i64)]) -> Result<Slides> {
    let (mut slides, mut padded) = (Slides::new(), Shape::new());
    for &(proposal @ Proposal { input, taps, stride, dilation, padding }, places) in proposals {
        let (span, room) = (proposal.span(), input + 2 * padding);
        ensure!(
            input > 0 && taps > 0,
            Shape,
            op,
            "the input, of shape {shape:?}, and the kernel must have no empty spatial dimension"
        );
        ensure!(
            places > 0,
            Shape,
            op,
            "a window of {span} does not fit in a dimension of shape {shape:?} that is {room} with its padding"
        );
        // A step that is never taken may be of any size.
        let (stride, dilation) = (if places > 1 { stride } else { 1 }, if taps > 1 { dilation } else { 1 });
        padded.push(usize::try_from(room.max(places * stride + span) + dilation).unwrap_or(usize::MAX));
        let [input, places, taps, stride, dilation] =
            [input, places, taps, stride, dilation].map(|size| size as usize);
        slides.push(Slide { input, places, taps, stride, dilation, padding: padding as isize });
    }
    check_shape(op, &padded).map(|_| slides)
}

/// Runs `body` on an input of channels and `rank` spatial dimensions, with a batch dimension before them that
/// the input need not have.
pub(super) fn batched(
    op: &'static str,
    input: &Tensor,
    rank: usize,
    body: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    check_images(op, input, rank)?;
    if input.ndim() == rank + 2 { body(input) } else { body(&input.unsqueeze(0)?)?.squeeze(0) }
}

pub(super) fn check_images(op: &'static str, input: &Tensor, rank: usize) -> Result<()> {
    let (shape, unbatched) = (input.shape(), rank + 1);
    let fits = [unbatched, unbatched + 1].contains(&shape.len());
    ensure!(
        fits,
        Shape,
        op,
        "the input must have {unbatched} dimensions, or one more for a batch, but has shape {shape:?}"
    );
    Ok(())
}

/// `leading` followed by one size from each slide.
pub(super) fn shape_with(leading: &[usize], slides: &[Slide], size: fn(&Slide) -> usize) -> Shape {
    leading.iter().copied().chain(slides.iter().map(size)).collect()
}
