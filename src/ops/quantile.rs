//! Medians and quantiles.

use super::reduce::Reduction;
use super::{Operand, Reduce, Takes, choices};
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::kernel::{Fold, Op};
use crate::layout::{Layout, Shape};
use crate::{DType, Tensor};

choices! {
    /// What a quantile is when it falls between two elements.
    #[derive(Default)]
    Interpolation {
        /// The point on the line between them.
        #[default]
        Linear = "linear",
        /// The lower one.
        Lower = "lower",
        /// The higher one.
        Higher = "higher",
        /// The nearer one.
        Nearest = "nearest",
        /// Their mean.
        Midpoint = "midpoint",
    }
}

/// The options of [`Tensor::quantile`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantile {
    /// By default, the flattened tensor.
    pub dim: Option<isize>,
    /// Whether the reduced dimensions stay, with size one.
    pub keepdim: bool,
    /// What to give between two elements.
    pub interpolation: Interpolation,
}

impl Tensor {
    /// The int32 position of the lower median along `dim`, or of the first NaN, with `dim` kept.
    fn median_position(&self, dim: usize) -> Result<Self> {
        let (size, rows) =
            (self.shape()[dim], Reduction::new("median", self, Reduce::keeping(dim as isize))?);
        ensure!(size > 0, Shape, "median", "dimension {dim} of shape {:?} is empty", self.shape());
        let middle = self.sorted_positions(dim, false, (size - 1) / 2..size.div_ceil(2))?;
        if !self.dtype().is_float() {
            return Ok(middle);
        }
        let first_nan = rows.extreme(
            Fold::Min,
            &self.isnan()?.choose(Self::coordinate(self.device(), self.shape(), dim), size)?,
        )?;
        first_nan.lt(size)?.choose(first_nan, middle)
    }

    /// The lower of the middle elements, or NaN if there is one. Along a dimension, it gives the values and
    /// their positions.
    pub fn median(&self) -> Result<Self> {
        named("median", || {
            if self.numel() == 0 && self.dtype().is_float() {
                return self.mean(..);
            }
            Takes::Bounds.check("median", self.dtype())?;
            let (len, all) = (self.numel(), Reduction::new("median", self, Reduce::default())?);
            ensure!(len > 0, Shape, "median", "shape {:?} is empty", self.shape());
            // The order of the elements makes no difference, so it can be that of memory.
            let x = View {
                layout: Layout::contiguous(&[len]),
                ..self.snapshot().packed(Some(&self.layout().order()))?
            };
            let middle = Self::new(x.clone())
                .sort_keys()?
                .snapshot()
                .sort((len - 1) / 2..len.div_ceil(2))?
                .take(&x.value, 1)?;
            // The greatest is NaN if any is.
            let [middle, greatest] = [middle, x.reduce(Fold::Max, &[true])?]
                .map(|view| Self::new(View { layout: Layout::default(), ..view }));
            let y = middle.to(greatest.dtype())?.binary(Op::Min, &greatest)?.to(self.dtype())?;
            y.record("median")
                .wrt(self, [self, &y], move |g, [x, y]| all.share_among_equals(g, x, y))
                .finish()
        })
    }

    /// The lower of the middle elements along `dim`, or the first NaN, and their positions.
    pub fn median_dim(&self, dim: isize, keepdim: bool) -> Result<(Self, Self)> {
        named("median", || {
            let shape = Reduction::new("median", self, Reduce { dim: dim.into(), keepdim })?.output;
            let (x, dim) = self.along("median", Some(dim))?;
            let positions = x.median_position(dim)?;
            Ok((
                x.pick_along("median", dim, &positions, true)?.reshaped(&shape)?,
                positions.to(DType::Int64)?.reshaped(&shape)?,
            ))
        })
    }

    /// The value below which a share `q` of the elements lie. A vector of shares adds a first dimension.
    pub fn quantile<'a>(&self, q: impl Into<Operand<'a>>, options: Quantile) -> Result<Self> {
        self.widened("quantile", Takes::Floats, |x| quantile(x, q.into(), options))
    }
}

fn quantile(x: &Tensor, q: Operand, Quantile { dim, keepdim, interpolation }: Quantile) -> Result<Tensor> {
    const OP: &str = "quantile";
    const RANGE: &str = "q must be between 0 and 1";
    ensure!(q.scalar().is_none_or(|q| (0.0..=1.0).contains(&q.to_f64())), Argument, OP, "{RANGE}");
    q.tensor().map(|q| Takes::Bounds.check(OP, q.dtype())).transpose()?;
    ensure!(x.numel() > 0, Shape, OP, "shape {:?} is empty", x.shape());
    let (given, mut q) = (q.tensor().is_some(), q.for_storing_in(OP, x)?);
    ensure!(q.ndim() <= 1, Shape, OP, "q must be a number or a vector, but has shape {:?}", q.shape());
    if given {
        q = q.provided(OP, &(q.ge(0)? & q.le(1))?, RANGE)?;
    }
    let reduced = Reduction::new(OP, x, Reduce { dim: dim.map_or((..).into(), Into::into), keepdim })?.output;
    let (rows, dim) = x.along(OP, dim)?;
    let rows = rows.movedim(dim as isize, -1)?;
    let (last, size) = (rows.ndim() - 1, rows.size(-1)?);
    let order = rows.sorted_positions(last, false, 0..size)?;

    // NaN sorts last, and a row that has one gives it.
    let ranks = rows.isnan()?.any(Reduce::keeping(-1))?.choose(size - 1, q.flattened()? * (size - 1))?;
    let at = |ranks: Result<Tensor>| {
        let ranks = ranks?.to(DType::Int32)?.clamp(0, size - 1)?;
        rows.pick_along(OP, last, &order.pick_along(OP, last, &ranks, false)?, false)
    };
    let values = match interpolation {
        Interpolation::Lower => at(ranks.floor())?,
        Interpolation::Higher => at(ranks.ceil())?,
        Interpolation::Nearest => at(ranks.round())?,
        Interpolation::Midpoint => at(ranks.floor())?.lerp(at(ranks.ceil()), 0.5)?,
        Interpolation::Linear => at(ranks.floor())?.lerp(at(ranks.ceil()), ranks.frac())?,
    };
    values.movedim(-1, 0)?.reshaped(&q.shape().iter().chain(&reduced).copied().collect::<Shape>())
}
