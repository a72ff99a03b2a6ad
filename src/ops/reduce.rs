//! Sums, products and extremes over dimensions.

use std::ops::RangeFull;

use smallvec::SmallVec;

use super::{Dims, Takes};
use crate::engine::View;
use crate::error::{Result, ensure, named};
use crate::kernel::{Fold, Op};
use crate::layout::{Layout, Order, Shape, inverse};
use crate::{DType, Tensor};

/// Which dimensions a reduction removes. `..`, one dimension and a list all convert to it.
#[derive(Clone, Debug, Default)]
pub struct Reduce {
    /// By default, all of them.
    pub dim: Dims,
    /// Whether they stay, with size one.
    pub keepdim: bool,
}

impl Reduce {
    /// Reduces `dim` and keeps it.
    pub fn keeping(dim: impl Into<Dims>) -> Self {
        Self { dim: dim.into(), keepdim: true }
    }
}

macro_rules! reduce_from {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> From<$type> for Reduce {
            fn from(dim: $type) -> Self {
                Self { dim: dim.into(), keepdim: false }
            }
        }
    )*};
}

reduce_from!([] RangeFull, [] isize, [] &[isize], [const N: usize] [isize; N]);

/// A [`Reduce`] that has been checked against a shape.
#[derive(Clone)]
pub(super) struct Reduction {
    op: &'static str,
    marked: SmallVec<bool, 8>,
    input: Shape,
    pub output: Shape,
}

impl Reduction {
    /// As in PyTorch, an empty list of dimensions means all of them.
    pub fn new(op: &'static str, tensor: &Tensor, Reduce { dim, keepdim }: Reduce) -> Result<Self> {
        let marked = tensor.mark_dims(op, &Dims(dim.0.filter(|dims| !dims.is_empty())))?;
        let sizes = tensor.shape().iter().zip(&marked);
        let output = sizes
            .filter_map(|(&size, &marked)| if marked { keepdim.then_some(1) } else { Some(size) })
            .collect();
        Ok(Self { op, marked, input: tensor.shape().into(), output })
    }

    /// The same, with the dimensions kept.
    pub fn kept(&self) -> Self {
        Self { output: self.kept_shape(), ..self.clone() }
    }

    fn kept_shape(&self) -> Shape {
        self.input.iter().zip(&self.marked).map(|(&size, &marked)| if marked { 1 } else { size }).collect()
    }

    /// How many elements go into each of the result.
    pub fn count(&self) -> usize {
        self.input.iter().zip(&self.marked).filter(|&(_, &marked)| marked).map(|(&size, _)| size).product()
    }

    /// A view of a result that repeats it across the reduced dimensions.
    fn spread(&self, result: &Tensor) -> Result<Tensor> {
        result.reshaped(&self.kept_shape())?.broadcast_to(&self.input)
    }

    /// The result in `dtype`, untracked.
    fn fold(&self, fold: Fold, x: &Tensor, dtype: DType) -> Result<Tensor> {
        // A count fits 32 bits, and a sum that is to wrap there needs no more.
        let narrow =
            fold == Fold::Sum && (x.dtype() == DType::Bool || (dtype.is_integer() && dtype.size() <= 4));
        let accumulator = if narrow { DType::Int32 } else { fold.accumulator(x.dtype()) };
        let folded =
            named(self.op, || x.elements()?.reduce_in(accumulator, fold, &self.marked)?.cast(dtype))?;
        Ok(Tensor::new(folded.with_layout(Layout::contiguous(&self.output))))
    }

    /// The sum in the accumulator's dtype.
    pub fn sum(&self, x: &Tensor) -> Result<Tensor> {
        let y = self.fold(Fold::Sum, x, Fold::Sum.accumulator(x.dtype()))?;
        if !x.requires_grad() {
            return Ok(y);
        }
        let this = self.clone();
        y.record(self.op).wrt(x, [], move |g, []| this.spread(g)).finish()
    }

    /// The greatest or least element. Those that tie for it share its gradient.
    pub fn extreme(&self, fold: Fold, x: &Tensor) -> Result<Tensor> {
        Takes::Bounds.check(self.op, x.dtype())?;
        ensure!(
            self.count() > 0,
            Shape,
            self.op,
            "shape {:?} has no elements along the reduced dimensions",
            self.input
        );
        let (y, this) = (self.fold(fold, x, x.dtype())?, self.clone());
        y.record(self.op).wrt(x, [x, &y], move |g, [x, y]| this.share_among_equals(g, x, y)).finish()
    }

    /// Where `x` is the result `y`. A result is NaN whenever an element is.
    fn matching(&self, x: &Tensor, y: &Tensor) -> Result<Tensor> {
        let (y, dtype) = (y.snapshot(), x.dtype().arithmetic());
        let y = Tensor::new(View {
            layout: Layout::contiguous(&self.kept_shape()),
            ..y.packed(None)?.cast(dtype)?
        });
        Tensor::primitive(
            if dtype.is_float() { Op::EqOrNan } else { Op::Eq },
            [&x.to(dtype)?, &y],
            DType::Bool,
        )
    }

    /// Shares the gradient of a result `y` equally among the elements of `x` that it is.
    pub fn share_among_equals(&self, g: &Tensor, x: &Tensor, y: &Tensor) -> Result<Tensor> {
        let chosen = self.matching(x, y)?;
        self.spread(&(g / self.sum(&chosen))?)? * chosen
    }

    /// The int64 position of the first element of `x` that is its `extreme`, among the reduced elements.
    pub fn locate(&self, x: &Tensor, extreme: &Tensor) -> Result<Tensor> {
        let mut positions = Layout::contiguous(
            &self.input.iter().zip(&self.marked).map(|(&n, &m)| if m { n } else { 1 }).collect::<Shape>(),
        );
        positions = positions.broadcast_to(&self.input);
        let positions = Tensor::new(View::addresses(x.device(), self.count(), positions));
        let first = [&self.matching(x, extreme)?, &positions, &positions.constant(i32::MAX)];
        self.fold(Fold::Min, &Tensor::primitive(Op::Select, first, DType::Int32)?, DType::Int64)
    }

    /// For each element, the product of the others that it is reduced with. It needs no division.
    fn product_of_others(&self, x: &Tensor) -> Result<Tensor> {
        let (mut order, reduced): (Order, Order) = (0..x.ndim()).partition(|&dim| !self.marked[dim]);
        order.extend(reduced);
        let arranged = x.permuted(&order)?;
        let rows = arranged.reshaped(&[self.output.iter().product(), self.count()])?;
        let (before, after) = (rows.product_before(1)?, rows.reversed(1)?.product_before(1)?.reversed(1));
        (before * after)?.reshaped(arranged.shape())?.permuted(&inverse(&order))
    }
}

impl Tensor {
    /// The dtype of its sums and products, which for integers is 64 bits wide.
    pub(super) fn sum_dtype(&self) -> DType {
        if self.dtype().is_inexact() || self.dtype() == DType::UInt64 { self.dtype() } else { DType::Int64 }
    }

    /// The input of a sum or product, and the dtype of its result.
    pub(super) fn accumulating(&self, dtype: Option<DType>) -> Result<(Self, DType)> {
        Ok((self.to(dtype.unwrap_or(self.dtype()))?, dtype.unwrap_or(self.sum_dtype())))
    }

    /// Undoes broadcasting from `shape`, by summing.
    pub(crate) fn sum_to(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        let target = super::repeat::padded_to(self.ndim(), shape);
        let fits = shape.len() <= self.ndim()
            && self.shape().iter().zip(&target).all(|(&own, &size)| size == own || size == 1);
        ensure!(
            fits,
            Shape,
            "backward",
            "a gradient of shape {:?} does not fit shape {shape:?}",
            self.shape()
        );
        let marked = target.iter().map(|&size| size == 1).collect();
        Reduction { op: "backward", marked, input: self.shape().into(), output: shape.into() }.sum(self)
    }

    /// The sum. Integers give int64.
    pub fn sum(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.sum_as(over, None)
    }

    /// The sum, in `dtype` if one is given. Otherwise integers give int64.
    pub fn sum_as(&self, over: impl Into<Reduce>, dtype: Option<DType>) -> Result<Self> {
        let (x, dtype) = named("sum", || self.accumulating(dtype))?;
        let reduction = Reduction::new("sum", self, over.into())?;
        if dtype.is_integer() { reduction.fold(Fold::Sum, &x, dtype) } else { reduction.sum(&x)?.to(dtype) }
    }

    /// The mean of floats or complex numbers.
    pub fn mean(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.mean_as(over, None)
    }

    /// The mean, in `dtype` if one is given. Integers need one.
    pub fn mean_as(&self, over: impl Into<Reduce>, dtype: Option<DType>) -> Result<Self> {
        let dtype = Takes::Inexact.check("mean", dtype.unwrap_or(self.dtype()))?;
        let reduction = Reduction::new("mean", self, over.into())?;
        named("mean", || (reduction.sum(&self.to(dtype)?)? / reduction.count())?.to(dtype))
    }

    /// The product. Integers give int64.
    pub fn prod(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.prod_as(over, None)
    }

    /// The product, in `dtype` if one is given. Otherwise integers give int64.
    pub fn prod_as(&self, over: impl Into<Reduce>, dtype: Option<DType>) -> Result<Self> {
        let ((x, dtype), reduction) =
            (named("prod", || self.accumulating(dtype))?, Reduction::new("prod", self, over.into())?);
        let y = reduction.fold(Fold::Product, &x, dtype)?;
        y.record("prod")
            .wrt(&x, [&x], move |g, [x]| reduction.spread(g)? * reduction.product_of_others(x))
            .finish()
    }

    /// The greatest element, or NaN if there is one.
    pub fn amax(&self, over: impl Into<Reduce>) -> Result<Self> {
        Reduction::new("amax", self, over.into())?.extreme(Fold::Max, self)
    }

    /// The least element, or NaN if there is one.
    pub fn amin(&self, over: impl Into<Reduce>) -> Result<Self> {
        Reduction::new("amin", self, over.into())?.extreme(Fold::Min, self)
    }

    /// The position of the first greatest element along `dim`, or else in the flattened tensor.
    pub fn argmax(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.arg_extreme("argmax", Fold::Max, over.into()).map(|(_, positions)| positions)
    }

    /// The position of the first least element along `dim`, or else in the flattened tensor.
    pub fn argmin(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.arg_extreme("argmin", Fold::Min, over.into()).map(|(_, positions)| positions)
    }

    fn arg_extreme(&self, op: &'static str, fold: Fold, over: Reduce) -> Result<(Self, Self)> {
        ensure!(
            over.dim.0.as_ref().is_none_or(|dims| dims.len() == 1),
            Dimension,
            op,
            "it takes one dimension, or none for all"
        );
        let reduction = Reduction::new(op, self, over)?;
        let extreme = crate::no_grad(|| reduction.extreme(fold, self))?;
        Ok((extreme.clone(), reduction.locate(self, &extreme)?))
    }

    /// The greatest element. Along a dimension, it gives the values and their first positions.
    pub fn max(&self) -> Result<Self> {
        named("max", || self.amax(..))
    }

    /// The least element. Along a dimension, it gives the values and their first positions.
    pub fn min(&self) -> Result<Self> {
        named("min", || self.amin(..))
    }

    /// The greatest elements along `dim`, and their first positions.
    pub fn max_dim(&self, dim: isize, keepdim: bool) -> Result<(Self, Self)> {
        self.extreme_along("max", Fold::Max, dim, keepdim)
    }

    /// The least elements along `dim`, and their first positions.
    pub fn min_dim(&self, dim: isize, keepdim: bool) -> Result<(Self, Self)> {
        self.extreme_along("min", Fold::Min, dim, keepdim)
    }

    fn extreme_along(&self, op: &'static str, fold: Fold, dim: isize, keepdim: bool) -> Result<(Self, Self)> {
        let over = Reduce { dim: dim.into(), keepdim };
        let (values, positions) = self.arg_extreme(op, fold, over.clone())?;
        let (reduction, dim) = (Reduction::new(op, self, over)?, self.dim(op, dim)?);
        let formula = move |g: &Self, [positions]: [&Self; 1]| match reduction.input.len() {
            0 => Ok(g.clone()),
            _ => Self::coordinate(g.device(), &reduction.input, dim)
                .eq(reduction.spread(positions))?
                .choose(reduction.spread(g), 0),
        };
        Ok((values.record(op).wrt(self, [&positions], formula).finish()?, positions))
    }

    /// Whether every element is nonzero.
    pub fn all(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.truth("all", Fold::Min, over.into())
    }

    /// Whether any element is nonzero.
    pub fn any(&self, over: impl Into<Reduce>) -> Result<Self> {
        self.truth("any", Fold::Max, over.into())
    }

    fn truth(&self, op: &'static str, fold: Fold, over: Reduce) -> Result<Self> {
        // As in PyTorch, uint8 stays uint8, and here an empty list of dimensions means none.
        let dtype = if self.dtype() == DType::UInt8 { DType::UInt8 } else { DType::Bool };
        match &over.dim.0 {
            Some(dims) if dims.is_empty() => self.ne(false)?.to(dtype),
            _ => Reduction::new(op, self, over)?.fold(fold, &self.to(DType::Bool)?, dtype),
        }
    }

    /// How many elements are nonzero.
    pub fn count_nonzero(&self, dim: impl Into<Dims>) -> Result<Self> {
        Reduction::new("count_nonzero", self, Reduce { dim: dim.into(), keepdim: false })?
            .sum(&self.to(DType::Bool)?)
    }

    /// The position of the first element along `dim` that equals `value`, or -1.
    pub fn find<'a>(&self, value: impl Into<super::Operand<'a>>, dim: isize) -> Result<Self> {
        named("find", || {
            let found = self.eq(value)?;
            let reduction = Reduction::new("find", &found, dim.into())?;
            let first = reduction.locate(&found, &found.constant(true).broadcast_to(&reduction.output)?)?;
            first.eq(i32::MAX)?.choose(-1, first)
        })
    }
}
