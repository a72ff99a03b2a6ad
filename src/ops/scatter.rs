//! Copies with new values at the elements that index tensors name.

use super::selection::Selection;
use super::{Operand, Takes, choices, in_place};
use crate::error::{Result, ensure, named};
use crate::kernel::Fold;
use crate::{DType, Rounding, Scalar, Tensor, no_grad};

choices! {
    /// How [`Tensor::scatter_reduce`] combines the values that meet in an element.
    ScatterReduce {
        /// Their sum.
        Sum = "sum",
        /// Their product.
        Prod = "prod",
        /// Their mean, rounded down for integers.
        Mean = "mean",
        /// The greatest.
        Amax = "amax",
        /// The least.
        Amin = "amin",
    }
}

impl Tensor {
    /// Checks the arguments of a scatter, and gives `body` the target, the selection and the values for it.
    fn scattering(
        &self,
        op: &'static str,
        dim: isize,
        index: &Self,
        src: Operand,
        body: &dyn Fn(&Self, &Selection, &Self) -> Result<Self>,
    ) -> Result<Self> {
        let ((x, dim), index) = (self.along(op, Some(dim))?, index.at_least_1d()?);
        let (from_tensor, mut values) =
            (src.tensor().map(|src| self.check_alike(op, src)).transpose()?, src.for_storing_in(op, self)?);
        named(op, || {
            // An empty index may have any shape.
            let index = if index.numel() == 0 {
                index.reshaped(&vec![0; x.ndim()])?.to(DType::Int64)?
            } else {
                index
            };
            let selection = x.elementwise_selection(op, dim, &index)?;
            if from_tensor.is_some() {
                values = if index.numel() == 0 {
                    values.flattened()?.lying_along(0, x.ndim())?
                } else {
                    values.at_least_1d()?
                };
                let (own, given) = (index.shape(), values.shape().to_vec());
                let fits =
                    own.len() == given.len() && own.iter().zip(&given).all(|(own, given)| own <= given);
                ensure!(
                    fits,
                    Shape,
                    op,
                    "an index of shape {own:?} does not fit in a source of shape {given:?}"
                );
                for dim in (0..own.len()).filter(|&dim| own[dim] < given[dim]) {
                    values = values.sliced(dim, 0, own[dim], 1)?;
                }
            }
            let scattered = body(&x, &selection, &values)?;
            if self.ndim() == 0 { scattered.reshaped(&[]) } else { Ok(scattered) }
        })
    }

    /// A copy with each element of `src` stored at its own position, but at that of `index` along `dim`. Of
    /// those that meet, the last wins.
    pub fn scatter<'a>(&self, dim: isize, index: &Self, src: impl Into<Operand<'a>>) -> Result<Self> {
        self.scattering("scatter", dim, index, src.into(), &|x, selection, values| {
            x.place("scatter", selection, values, None)
        })
    }

    /// Like `scatter`, but it adds.
    pub fn scatter_add(&self, dim: isize, index: &Self, src: &Self) -> Result<Self> {
        self.scattering("scatter_add", dim, index, src.into(), &|x, selection, values| {
            x.place("scatter_add", selection, values, Some(Fold::Sum))
        })
    }

    /// Like `scatter`, but it combines the values that meet, along with the old one if `include_self` is set.
    pub fn scatter_reduce(
        &self,
        dim: isize,
        index: &Self,
        src: &Self,
        reduce: ScatterReduce,
        include_self: bool,
    ) -> Result<Self> {
        const OP: &str = "scatter_reduce";
        let fold = match reduce {
            ScatterReduce::Sum | ScatterReduce::Mean => Fold::Sum,
            ScatterReduce::Prod => Fold::Product,
            ScatterReduce::Amax => Fold::Max,
            ScatterReduce::Amin => Fold::Min,
        };
        if matches!(fold, Fold::Max | Fold::Min) {
            Takes::Bounds.check(OP, self.dtype())?;
        }
        self.scattering(OP, dim, index, src.into(), &|x, selection, values| {
            let base = if include_self {
                x.clone()
            } else {
                x.place(OP, selection, &x.constant(fold.identity(x.dtype())), None)?
            };
            let y = base.place(OP, selection, values, Some(fold))?;
            match reduce {
                ScatterReduce::Sum => Ok(y),
                ScatterReduce::Mean => {
                    let counts =
                        tally(&Self::full(x.shape(), include_self, x.device())?, selection, &y.constant(1))?
                            .clamp_min(1)?;
                    y.div_rounded(counts, (!x.dtype().is_inexact()).then_some(Rounding::Floor))?.to(x.dtype())
                }
                ScatterReduce::Prod => product_rules(&y, &base, values, selection),
                _ => extreme_rules(&y, [x, &base], values, selection),
            }
        })
    }

    /// [`Tensor::scatter`] in place. It returns this tensor.
    pub fn scatter_<'a>(&self, dim: isize, index: &Self, src: impl Into<Operand<'a>>) -> Result<Self> {
        self.scattering("scatter_", dim, index, src.into(), &|x, selection, values| {
            x.place_("scatter_", selection, values, None)
        })?;
        Ok(self.clone())
    }

    /// [`Tensor::scatter_add`] in place. It returns this tensor.
    pub fn scatter_add_(&self, dim: isize, index: &Self, src: &Self) -> Result<Self> {
        const OP: &str = "scatter_add_";
        self.scattering(OP, dim, index, src.into(), &|x, selection, values| {
            x.place_(OP, selection, values, Some(Fold::Sum))
        })?;
        Ok(self.clone())
    }

    /// Checks the arguments of `index_add`, and gives the target, the selection and the values for it.
    fn adding(
        &self,
        op: &'static str,
        dim: isize,
        index: &Self,
        source: &Self,
        alpha: Scalar,
    ) -> Result<(Self, Selection, Self)> {
        self.check_alike(op, source)?;
        let ((x, dim), source) = (self.along(op, Some(dim))?, source.at_least_1d()?);
        let selection = x.slice_selection(op, dim, index)?;
        let (needed, given) = (&selection.shape[..], source.shape());
        ensure!(
            needed == given,
            Shape,
            op,
            "the source has shape {given:?}, and the index calls for {needed:?}"
        );
        Ok((x, selection, named(op, || source.times(alpha))?))
    }

    /// A copy with `alpha` times each slice of `source` added to the slice along `dim` that `index` names.
    pub fn index_add(
        &self,
        dim: isize,
        index: &Self,
        source: &Self,
        alpha: impl Into<Scalar>,
    ) -> Result<Self> {
        const OP: &str = "index_add";
        let (x, selection, values) = self.adding(OP, dim, index, source, alpha.into())?;
        named(OP, || x.place(OP, &selection, &values, Some(Fold::Sum))?.reshaped(self.shape()))
    }

    /// [`Tensor::index_add`] in place. It returns this tensor.
    pub fn index_add_(
        &self,
        dim: isize,
        index: &Self,
        source: &Self,
        alpha: impl Into<Scalar>,
    ) -> Result<Self> {
        const OP: &str = "index_add_";
        let (x, selection, values) = self.adding(OP, dim, index, source, alpha.into())?;
        named(OP, || x.place_(OP, &selection, &values, Some(Fold::Sum))).map(|_| self.clone())
    }

    /// The reverse of `gather_nd`: adds each element to zeros of `shape`, where the indices point.
    pub fn scatter_nd(&self, indices: &[Option<Self>], shape: impl AsRef<[usize]>) -> Result<Self> {
        const OP: &str = "scatter_nd";
        named(OP, || {
            let zeros = Self::zeros(shape.as_ref(), (self.dtype(), self.device()))?;
            zeros.place(
                OP,
                &self.nd_selection(OP, shape.as_ref(), indices, self.shape())?,
                self,
                Some(Fold::Sum),
            )
        })
    }
}

in_place! {
    scatter_reduce_ = scatter_reduce(dim: isize, index: &Tensor, src: &Tensor, reduce: ScatterReduce, include_self: bool),
}

/// For each element, `own` plus how many of `flags` that go to it are set.
fn tally(own: &Tensor, selection: &Selection, flags: &Tensor) -> Result<Tensor> {
    own.to(DType::Int64)?.place("scatter_reduce", selection, &flags.to(DType::Int64)?, Some(Fold::Sum))
}

/// The values that tie for an extreme share its gradient. As in PyTorch, an old value that ties counts
/// among them even where it takes no part.
fn extreme_rules(
    y: &Tensor,
    [x, base]: [&Tensor; 2],
    values: &Tensor,
    selection: &Selection,
) -> Result<Tensor> {
    const OP: &str = "scatter_reduce";
    let shares = |selection: Selection| {
        move |g: &Tensor, [x, values, y]: [&Tensor; 3]| {
            let (own, scattered) = (x.eq(y)?, values.eq(no_grad(|| y.pick(OP, selection.clone())))?);
            Ok(((g / tally(&own, &selection, &scattered))?, own, scattered, selection.clone()))
        }
    };
    let (for_base, for_values, saved) =
        (shares(selection.clone()), shares(selection.clone()), [x, values, y]);
    y.record(OP)
        .wrt(base, saved, move |g, saved| for_base(g, saved).and_then(|(share, own, ..)| share * own))
        .wrt(values, saved, move |g, saved| {
            for_values(g, saved)
                .and_then(|(share, _, scattered, selection)| share.pick(OP, selection)? * scattered)
        })
        .finish()
}

/// Each factor's gradient is the product of the others, found without dividing by a zero.
fn product_rules(y: &Tensor, base: &Tensor, values: &Tensor, selection: &Selection) -> Result<Tensor> {
    const OP: &str = "scatter_reduce";
    fn product(base: &Tensor, values: &Tensor, selection: &Selection) -> Result<Tensor> {
        product_rules(&base.place(OP, selection, values, Some(Fold::Product))?, base, values, selection)
    }
    let (for_base, for_values) = (selection.clone(), selection.clone());
    y.record(OP)
        .wrt(base, [values], move |g, [values]| product(g, values, &for_base))
        .wrt(values, [base, values], move |g, [base, values]| {
            let (zero, selection) = (values.eq(0)?, &for_values);
            let zeros =
                tally(&base.zeros_like(DType::Bool)?, selection, &zero)?.pick(OP, selection.clone())?;
            let nonzero = zero.choose(1, values)?;
            let rest = product(&(g * base)?, &nonzero, selection)?.pick(OP, selection.clone())?;
            // With one other zero, that zero is the factor, so that it has a second derivative.
            let others = (zero.choose(values, 0)?, base.zeros_like(())?);
            let other_zero =
                (others.1.place(OP, selection, &others.0, Some(Fold::Sum))?.pick(OP, selection.clone())?
                    - &others.0)?;
            let count = (zeros - &zero)?;
            rest / nonzero * count.eq(0)?.choose(1, count.eq(1)?.choose(other_zero, 0))?
        })
        .finish()
}
