//! Convolution and its two gradients. The gradients of each of the three are the other two, and all three run
//! the same routine.

use super::extent::{Slides, shape_with};
use super::{Pad, pad};
use crate::engine::View;
use crate::error::Result;
use crate::kernel::{Convolution, Product, Slide, Window};
use crate::layout::{Layout, Order, Shape, check_shape};
use crate::{Tensor, no_grad};

const OP: &str = "convolution";

/// How images `[n, groups × channels, inputs..]` and filters `[groups × filters, channels, taps..]` give
/// responses `[n, groups × filters, places..]`.
#[derive(Clone)]
pub(super) struct Correlation {
    pub groups: usize,
    pub slides: Slides,
}

/// A result of `shape`, which is zeros if it or an operand is empty.
fn unless_empty(
    operands: [&Tensor; 2],
    shape: &[usize],
    compute: impl FnOnce() -> Result<Tensor>,
) -> Result<Tensor> {
    let (len, [first, second]) = (check_shape(OP, shape)?, operands);
    first.device().check_room(OP, len, first.dtype())?;
    if len.min(first.numel()).min(second.numel()) == 0 {
        return Tensor::zeros(shape, (first.dtype(), first.device()));
    }
    no_grad(compute)
}

impl Correlation {
    /// The responses.
    pub fn apply(&self, images: &Tensor, filters: &Tensor) -> Result<Tensor> {
        let (count, all) = (images.shape()[0], filters.shape()[0]);
        let shape = shape_with(&[count, all], &self.slides, |slide| slide.places);
        let responses = unless_empty([images, filters], &shape, || {
            let filters =
                filters.snapshot().reshaped(&[self.groups, all / self.groups, filters.numel() / all])?;
            self.launch(&filters, &self.planes(images)?, false, &shape)
        })?;
        let (first, second) = (self.clone(), self.clone());
        responses
            .record(OP)
            .wrt(images, [filters], move |g, [filters]| first.transposed(g, filters))
            .wrt(filters, [images], move |g, [images]| second.filters(images, g))
            .finish()
    }

    /// The gradient of the filters. It slides the responses over the images, with the batch as their channels.
    fn filters(&self, images: &Tensor, responses: &Tensor) -> Result<Tensor> {
        let (count, all, groups) = (images.shape()[0], responses.shape()[1], self.groups);
        let shape = shape_with(&[all, images.shape()[1] / groups], &self.slides, |slide| slide.taps);
        let filters = unless_empty([images, responses], &shape, || {
            let by_filter = responses.transpose(0, 1)?.snapshot();
            let by_filter =
                by_filter.reshaped(&[groups, all / groups, count * Window::new(&self.slides).places()])?;
            let planes = self.planes(images)?;
            self.launch(&by_filter, &planes.with_layout(planes.layout.permute(&[2, 1, 0])), true, &shape)
        })?;
        let (first, second) = (self.clone(), self.clone());
        filters
            .record(OP)
            .wrt(images, [responses], move |g, [responses]| first.transposed(responses, g))
            .wrt(responses, [images], move |g, [images]| second.apply(images, g))
            .finish()
    }

    /// The gradient of the images, which is the transposed convolution of the responses.
    pub fn transposed(&self, responses: &Tensor, filters: &Tensor) -> Result<Tensor> {
        let leading = [responses.shape()[0], self.groups * filters.shape()[1]];
        let shape = shape_with(&leading, &self.slides, |slide| slide.input);
        let images = unless_empty([responses, filters], &shape, || self.by_phases(responses, filters))?;
        let (first, second) = (self.clone(), self.clone());
        images
            .record(OP)
            .wrt(responses, [filters], move |g, [filters]| first.apply(g, filters))
            .wrt(filters, [responses], move |g, [responses]| second.filters(g, responses))
            .finish()
    }

    /// Positions of an image that are a stride apart, a *phase*, meet the same taps. So each phase is a plain
    /// convolution of the responses with its own taps reversed, and all are filters of one convolution.
    fn by_phases(&self, responses: &Tensor, filters: &Tensor) -> Result<Tensor> {
        let (rank, groups, [all, channels]) =
            (self.slides.len(), self.groups, [0, 1].map(|dim| filters.shape()[dim]));
        let (mut filters, mut slides, mut phases) = (filters.clone(), Slides::new(), Shape::new());
        for (dim, &slide) in (2..).zip(&self.slides) {
            let (mut dilation, mut taps) = (slide.dilation, slide.taps);
            if slide.stride > 1 && dilation > 1 {
                (taps, dilation) = (slide.span(), 1);
                filters = interleaved(&filters.unsqueeze(dim as isize + 1)?, dim, slide.dilation)?
                    .sliced(dim, 0, taps, 1)?;
            }
            phases.push(slide.stride.min(taps));
            taps = taps.div_ceil(slide.stride);
            filters = lengthened(&filters, dim, taps * phases[dim - 2])?;
            let [first, last] =
                [0, slide.input as isize - 1].map(|at| (at + slide.padding) / slide.stride as isize);
            let (places, padding) = ((last - first + 1) as usize, ((taps - 1) * dilation) as isize - first);
            slides.push(Slide { input: slide.places, places, taps, stride: 1, dilation, padding });
        }

        // From [groups, filters, channels, (taps, phases)..] to [groups, channels, phases.., filters, taps..].
        let split = slides.iter().zip(&phases).flat_map(|(slide, &phases)| [slide.taps, phases]);
        let filters = filters
            .reshaped(&[groups, all / groups, channels].into_iter().chain(split).collect::<Shape>())?;
        let of_taps = (0..rank).map(|dim| 3 + 2 * dim);
        let order: Order = [0, 2]
            .into_iter()
            .chain(of_taps.clone().map(|dim| dim + 1))
            .chain([1])
            .chain(of_taps.clone())
            .collect();
        let filters =
            of_taps.into_iter().try_fold(filters, |filters, dim| filters.reversed(dim))?.permuted(&order)?;
        let leading = [groups * channels * phases.iter().product::<usize>(), all / groups];
        let filters = filters.reshaped(&shape_with(&leading, &slides, |slide| slide.taps))?;
        let parts = Self { groups, slides: slides.clone() }.apply(responses, &filters)?;
        if self.slides.iter().all(|slide| slide.stride == 1) {
            return Ok(parts);
        }

        // From [n, channels, phases.., places..] to [n, channels, (places, phases)..].
        let leading = [&[parts.shape()[0], groups * channels], &phases[..]].concat();
        let order: Order =
            [0, 1].into_iter().chain((2..2 + rank).flat_map(|dim| [dim + rank, dim])).collect();
        let parts = parts.reshaped(&shape_with(&leading, &slides, |slide| slide.places))?.permuted(&order)?;
        let mut images = parts;
        for (dim, slide) in (2..).zip(&self.slides) {
            images = lengthened(&images, 2 * dim - 1, slide.stride)?;
        }
        let whole = slides.iter().zip(&self.slides).map(|(own, slide)| own.places * slide.stride);
        images = images.reshaped(&leading[..2].iter().copied().chain(whole).collect::<Shape>())?;
        for (dim, slide) in (2..).zip(&self.slides) {
            images = images.sliced(dim, slide.padding as usize % slide.stride, slide.input, 1)?;
        }
        images.packed(OP, None)
    }

    /// The first element of each plane, as `[n, groups, channels]`, in a value where planes are row-major.
    fn planes(&self, images: &Tensor) -> Result<View> {
        let (view, plane) = (images.snapshot(), Window::new(&self.slides).plane());
        let shape = [images.shape()[0], self.groups, images.shape()[1] / self.groups, plane];
        let usable =
            |layout: &Layout| layout.strides[3] == 1 && layout.strides.iter().all(|&stride| stride >= 0);
        Ok(match view.layout.reshape(&shape).filter(usable) {
            Some(layout) => view.with_layout(layout.remove(3)),
            None => view.packed(None)?.with_layout(Layout::contiguous(&shape).remove(3)),
        })
    }

    fn launch(&self, filters: &View, planes: &View, of_filters: bool, shape: &[usize]) -> Result<Tensor> {
        let window = Window::new(&self.slides);
        let task = Convolution {
            filters: filters.layout.clone(),
            planes: planes.layout.clone(),
            window: if of_filters { window.swapped() } else { window },
            of_filters,
            dtype: filters.dtype(),
        };
        View::multiplied(Product::Convolution(task), &[&filters.value, &planes.value], shape).map(Tensor::new)
    }
}

/// Adds zeros to the end of a dimension, until it has `len`.
pub(super) fn lengthened(x: &Tensor, dim: usize, len: usize) -> Result<Tensor> {
    let mut amounts = vec![0; 2 * (x.ndim() - dim)];
    amounts[2 * (x.ndim() - dim) - 1] = (len - x.shape()[dim]) as isize;
    if len == x.shape()[dim] { Ok(x.clone()) } else { pad(x, amounts, Pad::default()) }
}

/// Merges `dim` with the next dimension, once that is lengthened to `step`.
fn interleaved(x: &Tensor, dim: usize, step: usize) -> Result<Tensor> {
    lengthened(x, dim + 1, step)?.flatten(dim as isize, dim as isize + 1)
}
