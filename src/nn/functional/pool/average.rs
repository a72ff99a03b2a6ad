//! The mean of each window.

use super::{AvgPool, MaxPool, windows};
use crate::error::{Result, ensure};
use crate::kernel::Slide;
use crate::layout::{Shape, check_shape};
use crate::nn::functional::correlation::Correlation;
use crate::nn::functional::extent::{Extent, check_images, shape_with};
use crate::ops::Takes;
use crate::{DType, Reduce, Tensor, no_grad};

/// The sums are a convolution of each plane with ones.
pub(super) fn avg_pool(op: &'static str, rank: usize, input: &Tensor, options: &AvgPool) -> Result<Tensor> {
    let AvgPool { kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override } =
        options.clone();
    ensure!(divisor_override != Some(0), Argument, op, "the divisor must not be zero");
    let (slides, shape) =
        windows(op, rank, input, &MaxPool { stride, padding, ceil_mode, ..kernel_size.into() })?;
    input.widened(op, Takes::Floats, |x| {
        let sums = if slides
            .iter()
            .all(|slide| slide.places == 1 && slide.taps as isize - slide.padding >= slide.input as isize)
        {
            x.sum(Reduce::keeping(&[-3, -2, -1][3 - rank..]))?
        } else {
            let planes =
                shape_with(&[shape[..shape.len() - rank].iter().product(), 1], &slides, |slide| slide.input);
            let ones = x.constant(1).broadcast_to(shape_with(&[1, 1], &slides, |slide| slide.taps))?;
            Correlation { groups: 1, slides: slides.clone() }
                .apply(&x.reshaped(&planes)?, &ones)?
                .reshaped(&shape)?
        };
        match divisor_override {
            Some(divisor) => sums / divisor,
            None => sums / divisors(x, &slides, count_include_pad)?,
        }
    })
}

/// How many elements each window holds.
fn divisors(x: &Tensor, slides: &[Slide], with_padding: bool) -> Result<Tensor> {
    let (mut common, mut varying) = (1.0, None::<Tensor>);
    for (dim, slide) in slides.iter().enumerate() {
        let margin = if with_padding { slide.padding } else { 0 };
        let counts = (0..slide.places).map(|place| {
            let start = (place * slide.stride) as isize - slide.padding;
            ((start + slide.taps as isize).min(slide.input as isize + margin) - start.max(-margin)) as i32
        });
        crate::cpu::ensure_room(slide.places, size_of::<i32>())?;
        let counts: Vec<i32> = counts.collect();
        if counts.iter().all(|&count| count == counts[0]) {
            common *= f64::from(counts[0]);
        } else {
            let counts =
                Tensor::from_slice(&counts, [counts.len()], x.device())?.lying_along(dim, slides.len())?;
            varying = Some(varying.map_or_else(|| counts.to(x.dtype()), |others| others * &counts)?);
        }
    }
    varying.map_or_else(|| Ok(x.constant(common)), |varying| varying * common)
}

pub(in crate::nn::functional) fn adaptive_avg_pool(
    op: &'static str,
    rank: usize,
    input: &Tensor,
    output_size: &Extent,
) -> Result<Tensor> {
    check_images(op, input, rank)?;
    let ((leading, sizes), places) =
        (input.shape().split_at(input.ndim() - rank), output_size.each(op, "output size", rank, 0)?);
    ensure!(
        !sizes.contains(&0),
        Shape,
        op,
        "the input, of shape {:?}, must have no empty spatial dimension",
        input.shape()
    );
    check_shape(op, &[leading, &places].concat())?;
    if sizes.iter().zip(&places).all(|(size, &places)| size.is_multiple_of(places)) {
        let kernel: Shape = sizes.iter().zip(&places).map(|(size, places)| size / places).collect();
        return avg_pool(op, rank, input, &kernel[..].into());
    }
    input.widened(op, Takes::Floats, |x| {
        (leading.len()..).zip(places).try_fold(x.clone(), |x, (dim, places)| uneven_means(&x, dim, places))
    })
}

/// The means of `places` windows along one dimension, each of which is gathered as if it were the longest.
fn uneven_means(x: &Tensor, dim: usize, places: usize) -> Result<Tensor> {
    let (size, rank) = (x.shape()[dim], x.ndim());
    if places == 0 {
        return x.sliced(dim, 0, 0, 1);
    }
    let longest = size.div_ceil(places) + 1;
    let (positions, inside, counts) = no_grad(|| {
        let count = |len: usize| Tensor::arange(0, len as i64, 1, (DType::Int64, x.device()));
        let bounds = (count(places)?.unsqueeze(1)? * size)?;
        let (starts, ends) =
            (bounds.floor_divide(places)?, (&bounds + (size + places - 1))?.floor_divide(places)?);
        let positions = (&starts + count(longest)?)?;
        let inside =
            positions.lt(&ends)?.reshaped(&[&[places, longest], &vec![1; rank - dim - 1][..]].concat())?;
        Ok::<_, crate::Error>((
            positions.clamp_max(size - 1)?.flattened()?,
            inside,
            (ends - starts)?.flattened()?,
        ))
    })?;
    let split = [&x.shape()[..dim], &[places, longest], &x.shape()[dim + 1..]].concat();
    let windows = x.index_select(dim as isize, &positions)?.reshaped(&split)?;
    inside.choose(windows, 0)?.sum(dim as isize + 1)? / counts.lying_along(dim, rank)?
}
