//! The options of a transform, and its walk over dimensions.

use super::rows::{resized, transform};
use crate::error::{Result, TryVec, ensure, named};
use crate::kernel::fft::{Fft, Form};
use crate::layout::{MAX_ELEMENTS, Order};
use crate::ops::choices;
use crate::{Dims, Tensor};

choices! {
    /// Which of a transform and its inverse is divided by the number of points.
    #[derive(Default)]
    Normalization {
        /// The inverse.
        #[default]
        Backward = "backward",
        /// The transform.
        Forward = "forward",
        /// Both, by its square root.
        Ortho = "ortho",
    }
}

/// The options of a transform along one dimension. `()` converts to it.
#[derive(Clone, Copy, Debug)]
pub struct FftOptions {
    /// The number of points. The input is cut, or filled up with zeros, to suit it.
    pub n: Option<usize>,
    /// By default, the last.
    pub dim: isize,
    /// The scaling.
    pub norm: Normalization,
}

impl Default for FftOptions {
    fn default() -> Self {
        Self { n: None, dim: -1, norm: Normalization::default() }
    }
}

impl From<()> for FftOptions {
    fn from((): ()) -> Self {
        Self::default()
    }
}

/// The options of a transform along several dimensions. `()` converts to it.
#[derive(Clone, Debug, Default)]
pub struct FftnOptions {
    /// The number of points along each dimension, or -1 for the default.
    pub s: Option<Vec<isize>>,
    /// By default, as many of the last as `s` has sizes.
    pub dim: Dims,
    /// The scaling.
    pub norm: Normalization,
}

impl From<()> for FftnOptions {
    fn from((): ()) -> Self {
        Self::default()
    }
}

impl From<FftOptions> for FftnOptions {
    fn from(FftOptions { n, dim, norm }: FftOptions) -> Self {
        Self { s: n.map(|n| vec![n.try_into().unwrap_or(isize::MAX)]), dim: dim.into(), norm }
    }
}

impl FftnOptions {
    /// With the last two dimensions as the default.
    pub(super) fn planar(self) -> Self {
        Self { dim: if self.dim.0.is_some() { self.dim } else { [-2, -1].into() }, ..self }
    }
}

/// What happens along the last of the dimensions. Along the others, complex numbers give complex numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Complex,
    FromReal,
    ToReal,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Forward,
    Inverse,
}

/// Each dimension to transform, with its number of points.
fn lengths(
    op: &'static str,
    input: &Tensor,
    options: &FftnOptions,
    kind: Kind,
) -> Result<Vec<(usize, usize)>> {
    let (shape, sizes) = (input.shape(), options.s.as_deref());
    let dims: Order = match &options.dim.0 {
        Some(dims) => {
            dims.first().map(|&dim| input.real_dim(op, dim)).transpose()?;
            input.distinct_dims(op, dims)?
        }
        None => (shape.len().saturating_sub(sizes.map_or(usize::MAX, <[_]>::len))..shape.len()).collect(),
    };
    if let Some(sizes) = sizes {
        let matched = sizes.len() == dims.len();
        ensure!(
            matched,
            Argument,
            op,
            "the sizes {sizes:?} do not match dimensions {dims:?} of shape {shape:?}"
        );
    }
    ensure!(
        kind == Kind::Complex || !dims.is_empty(),
        Dimension,
        op,
        "there must be a dimension to transform"
    );
    let length = |(index, &dim): (usize, &usize)| {
        let own = shape[dim] as i64;
        let len = match sizes.map_or(-1, |sizes| sizes[index]) {
            -1 if kind == Kind::ToReal && index + 1 == dims.len() => 2 * (own - 1),
            -1 => own,
            len => len as i64,
        };
        ensure!(
            len > 0,
            Argument,
            op,
            "a transform cannot have {len} points, along dimension {dim} of shape {shape:?}"
        );
        ensure!(len <= MAX_ELEMENTS as i64, Limit, op, "{len} points are past the limit of {MAX_ELEMENTS}");
        Ok((dim, len as usize))
    };
    dims.iter().enumerate().map(length).try_vec()
}

pub(super) fn along(
    op: &'static str,
    input: &Tensor,
    options: FftnOptions,
    kind: Kind,
    sign: Sign,
) -> Result<Tensor> {
    ensure!(
        kind != Kind::FromReal || !input.is_complex(),
        DType,
        op,
        "it takes real numbers, not {}",
        input.dtype()
    );
    let mut steps = lengths(op, input, &options, kind)?;
    // Real numbers are quicker to transform, and only there can a half be made or used.
    if kind != Kind::ToReal {
        steps.reverse();
    }
    named(op, || {
        let mut x = input.to(input.dtype().or_float().arithmetic())?;
        if steps.is_empty() {
            return x.to(x.dtype().to_complex())?.copy();
        }
        for (index, &(dim, len)) in steps.iter().enumerate() {
            let (from, to) = match kind {
                Kind::ToReal if index + 1 == steps.len() => (Form::Half, Form::Real),
                _ if x.is_complex() => (Form::Complex, Form::Complex),
                Kind::FromReal => (Form::Real, Form::Half),
                _ => (Form::Real, Form::Complex),
            };
            let scale = match (options.norm, sign) {
                (Normalization::Ortho, _) => (len as f64).sqrt().recip(),
                (Normalization::Backward, Sign::Inverse) | (Normalization::Forward, Sign::Forward) => {
                    (len as f64).recip()
                }
                _ => 1.0,
            };
            // The result keeps the memory order that the transform gave it, as in PyTorch.
            let swap = |x: Tensor| if dim + 1 == x.ndim() { Ok(x) } else { x.movedim(dim as isize, -1) };
            let dtype = if from == Form::Real { x.dtype() } else { x.dtype().to_complex() };
            let rows = resized(&swap(x.to(dtype)?)?, from.width(len))?;
            x = transform(&rows, Fft { len, from, to, inverse: sign == Sign::Inverse, scale })?;
            if dim + 1 < x.ndim() {
                x = x.movedim(-1, dim as isize)?;
            }
        }
        Ok(x)
    })
}
