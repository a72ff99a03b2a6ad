//! Resizing, one dimension at a time.

use super::extent::Extent;
use super::pool::adaptive_avg_pool;
use crate::error::{Result, ensure, error};
use crate::layout::{MAX_ELEMENTS, Shape, check_shape};
use crate::ops::{Takes, choices};
use crate::{DType, Scalar, Tensor};

choices! {
    /// How [`interpolate`] finds values between the elements.
    #[derive(Default)]
    InterpolateMode {
        /// The element that each position starts in.
        #[default]
        Nearest = "nearest",
        /// The element that each position's centre is in.
        NearestExact = "nearest-exact",
        /// Straight lines, in one dimension.
        Linear = "linear",
        /// Straight lines, in two dimensions.
        Bilinear = "bilinear",
        /// Straight lines, in three dimensions.
        Trilinear = "trilinear",
        /// Cubics through four elements, in two dimensions.
        Bicubic = "bicubic",
        /// Adaptive average pooling.
        Area = "area",
    }
}

/// The options of [`interpolate`], which needs either a size or a scale factor.
#[derive(Clone, Debug, Default)]
pub struct Interpolate {
    /// The spatial size of the result.
    pub size: Option<Extent>,
    /// What to multiply each spatial size by, or one factor for them all.
    pub scale_factor: Option<Vec<f64>>,
    /// How to find the values.
    pub mode: InterpolateMode,
    /// For lines and cubics, whether the centres of the corner elements stay in place, rather than their outer edges.
    pub align_corners: Option<bool>,
}

const OP: &str = "interpolate";

/// Resizes the dimensions after the batch and the channels.
pub fn interpolate(input: &Tensor, options: Interpolate) -> Result<Tensor> {
    use InterpolateMode::*;
    let (Interpolate { size, scale_factor, mode, align_corners }, own) = (options, input.shape());
    let rank = own.len().saturating_sub(2);
    let ranks = match mode {
        Linear => 1..=1,
        Bilinear | Bicubic => 2..=2,
        Trilinear => 3..=3,
        _ => 1..=3,
    };
    ensure!(
        ranks.contains(&rank),
        Shape,
        OP,
        "shape {own:?} has {rank} spatial dimensions, and this mode takes {ranks:?}"
    );
    let picks = matches!(mode, Nearest | NearestExact);
    ensure!(
        align_corners.is_none() || !(picks || mode == Area),
        Argument,
        OP,
        "only the linear and cubic modes can align corners"
    );
    let factors = scale_factor.map(|factors| {
        let valid = [1, rank].contains(&factors.len()) && factors.iter().all(|&factor| factor > 0.0);
        ensure!(
            valid,
            Argument,
            OP,
            "the scale factor {factors:?} must be positive, and for {rank} dimensions"
        );
        Ok(factors.into_iter().cycle().take(rank).collect::<Vec<_>>())
    });
    let factors = factors.transpose()?;
    let sizes: Shape = match (size, &factors) {
        (Some(size), None) => size.each(OP, "size", rank, 1)?,
        (None, Some(factors)) => own[2..]
            .iter()
            .zip(factors)
            .map(|(&size, factor)| ((size as f64 * factor) as usize).min(MAX_ELEMENTS + 1))
            .collect(),
        _ => return Err(error!(Argument, OP, "it needs a size or a scale factor, and not both")),
    };
    ensure!(
        !sizes.contains(&0) && !own[2..].contains(&0),
        Shape,
        OP,
        "shape {own:?} cannot be resized to {sizes:?}, since one of them is empty"
    );
    input.device().check_room(OP, check_shape(OP, &[&own[..2], &sizes].concat())?, input.dtype())?;
    if mode == Area {
        return adaptive_avg_pool(OP, rank, input, &sizes[..].into());
    }
    input.widened(OP, if picks { Takes::Numbers } else { Takes::Floats }, |x| {
        let resize = |x: Tensor, dim: usize| {
            let factor = factors.as_ref().map(|factors| factors[dim]);
            Axis { dim: dim + 2, size: sizes[dim], factor, mode, aligned: align_corners == Some(true) }
                .resize(&x)
        };
        (0..rank).rev().try_fold(x.clone(), resize)?.packed(OP, None)
    })
}

/// One dimension to resize.
struct Axis {
    dim: usize,
    size: usize,
    factor: Option<f64>,
    mode: InterpolateMode,
    aligned: bool,
}

impl Axis {
    fn resize(&self, x: &Tensor) -> Result<Tensor> {
        use InterpolateMode::*;
        let Self { dim, size, mode, aligned, .. } = *self;
        let (own, picks) = (x.shape()[dim], matches!(mode, Nearest | NearestExact));
        // PyTorch finds positions in the precision of the data, which decides the element at a boundary.
        let precision = if x.dtype() == DType::Float64 { DType::Float64 } else { DType::Float32 };
        let round = |value: f64| {
            Scalar::from_bytes(&Scalar::from(value).to_bits(precision).to_le_bytes(), precision).to_f64()
        };
        let scale = round(match self.factor {
            _ if aligned => (own - 1) as f64 / (size - 1).max(1) as f64,
            Some(factor) => factor.recip(),
            None => own as f64 / size as f64,
        });
        if size == own && (scale == 1.0 || !(picks || mode == Bicubic)) {
            return Ok(x.clone());
        }
        let source = |position: usize| match mode {
            NearestExact => round(scale * (position as f64 + 0.5)),
            _ if picks || aligned => round(scale * position as f64),
            Bicubic => round(scale * (position as f64 + 0.5) - 0.5),
            _ => round(scale * (position as f64 + 0.5) - 0.5).max(0.0),
        };
        let element = |position: usize| source(position).floor().min((own - 1) as f64);
        if picks
            && size.is_multiple_of(own)
            && (0..size).all(|position| element(position) as usize == position / (size / own))
        {
            return x.repeat_interleave(size / own, Some(dim as isize));
        }
        let neighbour = |offset: i32| {
            let indices = table(size, DType::Int32, x, &|position| {
                (element(position) + f64::from(offset)).clamp(0.0, (own - 1) as f64)
            })?;
            x.index_select(dim as isize, &indices)
        };
        let term = |offset: i32| {
            let weights = table(size, x.dtype(), x, &|position| {
                let distance = ((source(position) - element(position)).min(1.0) - f64::from(offset)).abs();
                if mode == Bicubic { cubic(distance) } else { 1.0 - distance }
            })?;
            neighbour(offset)? * weights.lying_along(dim, x.ndim())?
        };
        match mode {
            _ if picks => neighbour(0),
            Bicubic => term(-1)? + term(0)? + term(1)? + term(2)?,
            _ => term(0)? + term(1)?,
        }
    }
}

/// A vector beside `x`, of a function of each position.
fn table(len: usize, dtype: DType, x: &Tensor, entry: &dyn Fn(usize) -> f64) -> Result<Tensor> {
    Tensor::from_host(OP, &[len], dtype, x.device(), |bytes| {
        for (position, slot) in bytes.chunks_exact_mut(dtype.size()).enumerate() {
            slot.copy_from_slice(&Scalar::from(entry(position)).to_bits(dtype).to_le_bytes()[..dtype.size()]);
        }
        Ok(())
    })
}

/// Keys' cubic kernel, with PyTorch's sharpness.
fn cubic(distance: f64) -> f64 {
    const A: f64 = -0.75;
    match distance {
        ..=1.0 => ((A + 2.0) * distance - (A + 3.0)) * distance * distance + 1.0,
        _ => ((A * distance - 5.0 * A) * distance + 8.0 * A) * distance - 4.0 * A,
    }
}
