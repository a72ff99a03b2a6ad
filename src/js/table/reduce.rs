//! Reductions, scans, sorting and matrix products.

use crate::js::args::Nothing;
use crate::js::declare::entries;
use crate::js::host;
use crate::js::output::later;
use crate::nn::functional::{log_softmax, softmax};
use crate::{
    Contraction, DType, Dims, Interpolation, Norm, Operand, Quantile, Reduce, Result, Scalar, Scales, Sort,
    Tensor, TopK, Variance,
};

/// A reduction of all of `input`, with its dimensions if they are kept.
fn whole(reduced: Result<Tensor>, input: &Tensor, keepdim: bool) -> Result<Tensor> {
    if keepdim { reduced?.reshaped(&vec![1; input.ndim()]) } else { reduced }
}

entries! {
    #[section = "Reductions"]
    sum(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]; dtype: DType [?]) => input.sum_as(Reduce { dim, keepdim }, dtype);
    mean(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]; dtype: DType [?]) => input.mean_as(Reduce { dim, keepdim }, dtype);
    prod(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]; dtype: DType [?]) => input.prod_as(Reduce { dim, keepdim }, dtype);
    amax(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]) => input.amax(Reduce { dim, keepdim });
    amin(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]) => input.amin(Reduce { dim, keepdim });
    argmax(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]) => input.argmax(Reduce { dim, keepdim });
    argmin(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]) => input.argmin(Reduce { dim, keepdim });
    all(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]) => input.all(Reduce { dim, keepdim });
    any(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]) => input.any(Reduce { dim, keepdim });
    logsumexp(input: &Tensor, dim: Dims [Reduce], keepdim: bool [Reduce]) => input.logsumexp(Reduce { dim, keepdim });
    max(input: &Tensor, dim: isize, keepdim: bool [Reduce]) => input.max_dim(dim, keepdim);
    max(input: &Tensor, _dim: Nothing = Nothing, keepdim: bool [Reduce]) => whole(input.max(), input, keepdim);
    max(input: &Tensor, other: &Tensor) => input.maximum(other);
    min(input: &Tensor, dim: isize, keepdim: bool [Reduce]) => input.min_dim(dim, keepdim);
    min(input: &Tensor, _dim: Nothing = Nothing, keepdim: bool [Reduce]) => whole(input.min(), input, keepdim);
    min(input: &Tensor, other: &Tensor) => input.minimum(other);
    median(input: &Tensor, dim: isize, keepdim: bool [Reduce]) => input.median_dim(dim, keepdim);
    median(input: &Tensor, _dim: Nothing = Nothing, keepdim: bool [Reduce]) => whole(input.median(), input, keepdim);
    var(input: &Tensor, dim: Dims [Variance]; correction: f64 [Variance], keepdim: bool [Variance]) => input.var(Variance { dim, correction, keepdim });
    std(input: &Tensor, dim: Dims [Variance]; correction: f64 [Variance], keepdim: bool [Variance]) => input.std(Variance { dim, correction, keepdim });
    count_nonzero(input: &Tensor, dim: Dims [Reduce]) => input.count_nonzero(dim);
    norm(input: &Tensor, p: f64 = Norm::default().ord, dim: Dims [Norm], keepdim: bool [Norm]) => input.norm(Norm { ord: p, dim, keepdim });
    #[namespace = "linalg"] vector_norm(input: &Tensor, ord: f64 [Norm], dim: Dims [Norm], keepdim: bool [Norm]) => input.norm(Norm { ord, dim, keepdim });
    quantile(input: &Tensor, q: Operand, dim: isize [?], keepdim: bool [Quantile]; interpolation: Interpolation [Quantile]) => input.quantile(q, Quantile { dim, keepdim, interpolation });
    cdist(x1: &Tensor, x2: &Tensor, p: f64 = Norm::default().ord) => x1.cdist(x2, p);
    trace(input: &Tensor) => input.trace();

    #[section = "Along a dimension"]
    #[also = "nn.functional"] softmax(input: &Tensor, dim: isize = -1; dtype: DType [?]) => softmax(input, dim, dtype);
    #[also = "nn.functional"] log_softmax(input: &Tensor, dim: isize = -1; dtype: DType [?]) => log_softmax(input, dim, dtype);
    cumsum(input: &Tensor, dim: isize; dtype: DType [?]) => input.cumsum(dim, dtype);
    cumprod(input: &Tensor, dim: isize; dtype: DType [?]) => input.cumprod(dim, dtype);
    diff(input: &Tensor, n: usize = 1, dim: isize = -1) => input.diff(n, dim);

    #[section = "Sort and search"]
    sort(input: &Tensor, dim: isize [Sort], descending: bool [Sort]; _stable: bool = true) => input.sort(Sort { dim, descending });
    argsort(input: &Tensor, dim: isize [Sort], descending: bool [Sort]; _stable: bool = true) => input.argsort(Sort { dim, descending });
    topk(input: &Tensor, k: usize, dim: isize [TopK], largest: bool [TopK], _sorted: bool = true) => input.topk(k, TopK { dim, largest });
    searchsorted(sorted_sequence: &Tensor, values: Operand; right: bool = false) => sorted_sequence.searchsorted(values, right);
    find(input: &Tensor, value: Operand, dim: isize = -1) => input.find(value, dim);
    #[returns = "Promise<Tensor | Tensor[]>"] unique(input: &Tensor; return_inverse: bool = false, return_counts: bool = false) => host::unique(input, return_inverse, return_counts);
    bincount(input: &Tensor, weights: &Tensor [?], minlength: usize = 0) => later(input.bincount_async(weights, minlength));
    nonzero(input: &Tensor) => later(input.nonzero_async());

    #[section = "Matrix products"]
    matmul(input: &Tensor, other: &Tensor) => input.matmul(other);
    mm(input: &Tensor, mat2: &Tensor) => input.mm(mat2);
    bmm(input: &Tensor, mat2: &Tensor) => input.bmm(mat2);
    mv(input: &Tensor, vec: &Tensor) => input.mv(vec);
    dot(input: &Tensor, other: &Tensor) => input.dot(other);
    outer(input: &Tensor, vec2: &Tensor) => input.outer(vec2);
    kron(input: &Tensor, other: &Tensor) => input.kron(other);
    addmm(input: &Tensor, mat1: &Tensor, mat2: &Tensor; beta: Scalar [Scales], alpha: Scalar [Scales]) => input.addmm(mat1, mat2, Scales { beta, alpha });
    baddbmm(input: &Tensor, batch1: &Tensor, batch2: &Tensor; beta: Scalar [Scales], alpha: Scalar [Scales]) => input.baddbmm(batch1, batch2, Scales { beta, alpha });
    tensordot(a: &Tensor, b: &Tensor, dims: Contraction = Contraction::default()) => a.tensordot(b, dims);
    einsum(equation: &str, operands: Vec<Tensor>) => Tensor::einsum(equation, &operands);
}
