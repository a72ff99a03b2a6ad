//! Running sums and products, and differences.

use crate::error::{Result, named};
use crate::kernel::Fold;
use crate::{DType, Tensor, is_grad_enabled};

impl Tensor {
    fn scan(&self, op: &'static str, fold: Fold, dim: isize, dtype: Option<DType>) -> Result<Self> {
        named(op, || {
            let (x, dtype) = self.accumulating(dtype)?;
            let (x, dim) = x.along(op, Some(dim))?;
            let y = Self::new(x.snapshot().scan(fold, dim)?);
            let record = match fold {
                Fold::Sum => y.record(op).wrt(&x, [], move |g, []| g.sum_from_end(dim)),
                _ => y.record(op).wrt(&x, [&x], move |g, [x]| cumprod_gradient(g, &x.to(g.dtype())?, dim)),
            };
            let y = record.finish()?.to(dtype)?;
            if self.ndim() == 0 { y.reshaped(&[]) } else { Ok(y) }
        })
    }

    /// The running sum along `dim`, in `dtype` if one is given. Otherwise integers give int64.
    pub fn cumsum(&self, dim: isize, dtype: Option<DType>) -> Result<Self> {
        self.scan("cumsum", Fold::Sum, dim, dtype)
    }

    /// The running product along `dim`, in `dtype` if one is given. Otherwise integers give int64.
    pub fn cumprod(&self, dim: isize, dtype: Option<DType>) -> Result<Self> {
        self.scan("cumprod", Fold::Product, dim, dtype)
    }

    /// The differences between neighbours along `dim`, taken `n` times.
    pub fn diff(&self, n: usize, dim: isize) -> Result<Self> {
        let dim = self.real_dim("diff", dim)?;
        let n = n.min(self.shape()[dim]);
        if self.numel() == 0 {
            return self.sliced(dim, n, self.shape()[dim] - n, 1)?.copy();
        }
        (0..n).try_fold(self.copy()?, |x, _| {
            let [earlier, later] = [0, 1].map(|start| x.sliced(dim, start, x.shape()[dim] - 1, 1));
            if x.dtype() == DType::Bool { later?.ne(earlier) } else { later? - earlier }
        })
    }

    fn sum_from_end(&self, dim: usize) -> Result<Self> {
        self.reversed(dim)?.cumsum(dim as isize, None)?.reversed(dim)
    }

    /// Moves the elements `by` places along `dim`, with `filler` before them.
    fn delayed(&self, dim: usize, by: usize, filler: i32) -> Result<Self> {
        let (size, by) = (self.shape()[dim], by.min(self.shape()[dim]));
        Self::cat(
            &[self.sliced(dim, 0, by, 1)?.full_like(filler, ())?, self.sliced(dim, 0, size - by, 1)?],
            dim as isize,
        )
    }

    /// For each element, the product of those before it along `dim`.
    pub(super) fn product_before(&self, dim: usize) -> Result<Self> {
        self.delayed(dim, 1, 1)?.cumprod(dim as isize, None)
    }
}

fn cumprod_gradient(g: &Tensor, x: &Tensor, dim: usize) -> Result<Tensor> {
    if is_grad_enabled() {
        // s[i] = g[i] + x[i + 1] * s[i + 1], solved by doubling. It never divides, so its own gradients are
        // right at zeros too.
        let (mut sums, mut factors) = (g.reversed(dim)?, x.reversed(dim)?.delayed(dim, 1, 0)?);
        for span in std::iter::successors(Some(1usize), |span| span.checked_mul(2))
            .take_while(|&span| span < x.shape()[dim])
        {
            (sums, factors) = (
                (&sums + &factors * sums.delayed(dim, span, 0))?,
                (&factors * factors.delayed(dim, span, 0))?,
            );
        }
        return x.product_before(dim)? * sums.reversed(dim);
    }
    // Before a row's first zero it is safe to divide, that zero has the gradient of a one, and later elements have none.
    let zeros = x.eq(0)?.cumsum(dim as isize, None)?;
    let first_zero = (zeros.eq(1)? & x.eq(0))?;
    let weighted = |x: &Tensor| (g * x.cumprod(dim as isize, None))?.sum_from_end(dim);
    zeros.eq(0)?.choose(weighted(x)? / x, first_zero.choose(weighted(&first_zero.choose(1, x)?), 0))
}
