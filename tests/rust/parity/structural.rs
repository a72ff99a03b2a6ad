//! The operations that move, combine or make elements.

use tenrec::nn::functional::*;
use tenrec::*;

use super::{Args, Case, Operation, difference};
use crate::support::table;

/// The first line of `x` along dimension 1.
fn line(x: &Tensor) -> Result<Tensor> {
    x.get((0, .., 0))
}

fn like(x: &Tensor) -> (DType, &Device) {
    (x.dtype(), x.device())
}

/// Both results of an operation, with the positions in the values' dtype.
fn both((values, positions): (Tensor, Tensor)) -> Result<Tensor> {
    Tensor::stack(&[positions.type_as(&values)?, values], 0)
}

fn distinct(x: &Tensor) -> Result<Tensor> {
    let Unique { values, inverse, counts } = x.unique(true, true)?;
    let parts = [values, inverse.unwrap(), counts.unwrap()].map(|part| part.flatten(0, -1)?.type_as(x));
    Tensor::cat(&parts.into_iter().collect::<Result<Vec<_>>>()?, 0)
}

pub const ALL: &[Operation] = table! { |Args { a, b, mask, index }|
    a.reshape([a.numel()]), a.view([a.shape(), &[1]].concat()), a.flatten(1, 2), a.unsqueeze(1)?.squeeze(..),
    a.permute([2, 0, 1]), a.movedim(0, 2)?.mt()?.reverse_dims(), a.narrow(1, 0, 1)?.expand_as(a),
    a.get((.., "::-2", 1..)), a.select(2, -1), a.unfold(1, 2, 2), a.diagonal(1), Ok(a.split(2, 1)?.remove(0)),
    Ok(a.chunk(2, 2)?.remove(0)), Tensor::stack(&a.unbind(0)?, 1), a.copy_in(MemoryOrder::F), a.contiguous(),
    a.flip([0, 2]), a.roll([2], Some(&[1])), Tensor::cat(&[a.clone(), b.clone()], 1), a.tile([2]),
    a.repeat_interleave(2, Some(0)),
    Ok(Tensor::meshgrid(&[line(a)?, line(b)?], Indexing::Cartesian)?.remove(1)), a.diag_embed(1),
    line(a)?.diag(-1), a.tril(0), a.triu(1), pad(a, [1, 2], Pad::default()),
    pad(a, [1, 1], Pad { mode: PadMode::Reflect, value: None }),

    a.sum(1), a.mean(1), a.prod(0), a.amax(1), a.amin(..), a.argmax(1), both(a.min_dim(1, true)?), a.all(1),
    a.any(1), a.count_nonzero(1), a.find(1, 1), a.var(1), a.std(1), a.norm(1), a.logsumexp(1),
    a.get(0)?.trace(), a.median(), both(a.median_dim(1, false)?),
    a.quantile(0.3, Quantile { dim: Some(1), ..Quantile::default() }), a.cumsum(1, None), a.cumprod(0, None),
    a.diff(1, 1), a.softmax(2), a.log_softmax(1), Tensor::full([], a.equal(b)?, a.device()),
    Tensor::full([], a.allclose(a, Tolerance::default())?, a.device()),

    both(a.sort(Sort { dim: 1, descending: true })?), both(a.topk(2, TopK { dim: 1, largest: false })?),
    a.sort(2)?.0.searchsorted(b, true), distinct(a), a.nonzero(), line(index)?.type_as(a)?.bincount(None, 2),

    a.matmul(&b.mt()?), line(a)?.dot(&line(b)?), a.get(0)?.t()?.mv(&line(b)?), line(a)?.kron(&line(b)?),
    line(a)?.baddbmm(a, &b.mt()?, Scales::default()), a.tensordot(b, 3), a.cdist(b, 1.0),
    Tensor::einsum("bij,bkj->bik", &[a.clone(), b.clone()]), linear(a, &b.get(0)?, Some(&line(b)?)),
    cross_entropy(a, &index.select(1, 0)?, ClassLoss::default()), mse_loss(a, b, Reduction::Sum),
    one_hot(&index.type_as(a)?, 12),

    a.gather(1, index), b.gather(1, &index.type_as(a)?), a.index_select(1, &line(index)?),
    a.take_along_dim(index, Some(1)), a.gather_nd(&[None, Some(index.clone()), None]), a.scatter(1, index, b),
    a.scatter_add(1, index, b), a.scatter_reduce(1, index, b, ScatterReduce::Amin, false),
    a.index_add(1, &line(index)?, b, 1), a.scatter_nd(&[None, Some(index.clone()), None], a.shape()),
    a.masked_select(mask), a.masked_scatter(mask, b), a.masked_get(&[None, Some(line(mask)?), None]),
    a.repeat_interleave_by(&line(index)?, Some(1)),

    a.copy()?.set((.., "::2"), b.get((.., "::-2"))), a.copy()?.set((.., &line(index)?), b),
    a.copy()?.set(mask, 1), a.copy()?.index_put_(std::slice::from_ref(mask), &b.masked_select(mask)?, true),
    a.copy()?.mul_(b), a.fill_(1),

    a.full_like(3, ()), Tensor::eye(3, 4, like(a)), Tensor::arange(1, 20, 3, like(a)),
    Tensor::linspace(0.0, 10.0, 6, like(a)), Generator::new(1).rand(a.shape(), like(a)),
    Generator::new(1).randint(0, 2, a.shape(), like(a)),
};

pub fn compare(operations: &[Operation], case: &Case, gpu: &Device) -> Vec<String> {
    let differing = |(name, operation): &Operation| {
        // Fresh arguments each time, because some operations write to theirs.
        let found = difference(operation(&case.on(gpu)), operation(&case.on(&Device::cpu())))?;
        Some(format!("{name}: {found}"))
    };
    operations.iter().filter_map(differing).collect()
}
