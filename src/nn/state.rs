//! Loading and converting a module's tensors, for the modules of both languages.

use std::task::Poll;

use rustc_hash::FxHashSet;

use super::{Item, Member};
use crate::error::{Result, TryVec, ensure, error, named};
use crate::ops::Takes;
use crate::{DType, Tensor, Tensors, no_grad};

const OP: &str = "load_state_dict";

/// The names that a module and the tensors loaded into it do not share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unmatched {
    /// Those of the module alone.
    pub missing_keys: Vec<String>,
    /// Those of the tensors alone.
    pub unexpected_keys: Vec<String>,
}

/// A module's own parameters and buffers, under each of their names.
pub(crate) fn of(module: &(impl Member + ?Sized)) -> Vec<(String, Tensor)> {
    let mut found = Vec::new();
    module.visit("", &mut |name, (Item::Parameter(tensor) | Item::Buffer(tensor))| {
        found.push((name.into(), tensor.clone()))
    });
    found
}

/// A leaf like `tensor` in a float dtype.
pub(crate) fn converted(tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    if tensor.dtype() == Takes::Floats.check("to", dtype)? {
        return Ok(tensor.clone());
    }
    let converted = tensor.detach().to(dtype)?;
    converted.compute()?;
    converted.requires_grad_(tensor.requires_grad())
}

/// Notes that a module has swapped `old` for `new`, so that an optimiser of `old` fails rather than train nothing.
pub(crate) fn retire(old: &Tensor, new: &Tensor) {
    if old.id() != new.id() {
        old.retire();
    }
}

/// Copies `given` into `targets`, all or nothing. Only if `strict` must their names match.
pub(crate) fn load(targets: &[(String, Tensor)], given: &Tensors, strict: bool) -> Result<Unmatched> {
    let pairs: Vec<_> =
        targets.iter().filter_map(|(name, target)| Some((name, target, given.get(name)?))).collect();
    let (filled, own): (FxHashSet<_>, FxHashSet<_>) = (
        pairs.iter().map(|(_, target, _)| target.id()).collect(),
        targets.iter().map(|(name, _)| name).collect(),
    );
    // Files hold a shared tensor under one name. And as in PyTorch, they may be from before batch norms counted.
    let missing = targets
        .iter()
        .filter(|(name, target)| !filled.contains(&target.id()) && !name.ends_with("num_batches_tracked"));
    let unmatched = Unmatched {
        missing_keys: missing.map(|(name, _)| name.clone()).collect(),
        unexpected_keys: given.keys().filter(|name| !own.contains(name)).cloned().collect(),
    };
    let misfits = pairs.iter().filter(|(_, target, source)| {
        target.shape() != source.shape() || source.dtype().kind() > target.dtype().kind()
    });
    let describe = |tensor: &Tensor| format!("{} {:?}", tensor.dtype(), tensor.shape());
    let misshapen: Vec<_> = misfits
        .map(|(name, target, source)| format!("{name} is {}, not {}", describe(source), describe(target)))
        .collect();

    let lists = [
        ("missing", &unmatched.missing_keys),
        ("unexpected", &unmatched.unexpected_keys),
        ("misshapen", &misshapen),
    ];
    let problems = lists[if strict { 0 } else { 2 }..].iter().filter(|(_, names)| !names.is_empty());
    let problems =
        problems.map(|(kind, names)| format!("{kind}: {}", names.join(", "))).collect::<Vec<_>>().join("; ");
    ensure!(misshapen.is_empty(), Shape, OP, "nothing was loaded; {problems}");
    ensure!(problems.is_empty(), Argument, OP, "nothing was loaded; {problems}");

    named(OP, || {
        no_grad(|| {
            let ready = pairs.iter().map(|&(name, target, source)| {
                let staged = beside(name, &source.frozen().to(target.dtype())?, target)?
                    .packed(OP, Some(&target.layout().order()))?;
                staged.compute().map(|()| staged)
            });
            let ready = ready.try_vec()?;
            pairs.iter().zip(ready).try_for_each(|((_, target, _), source)| target.copy_(source).map(drop))
        })
    })?;
    Ok(unmatched)
}

/// `source` on the device of `target`. A page cannot wait for a GPU here.
fn beside(name: &str, source: &Tensor, target: &Tensor) -> Result<Tensor> {
    let moved = source.to_device_async(target.device());
    #[cfg(not(target_family = "wasm"))]
    let moved = Poll::Ready(pollster::block_on(moved));
    #[cfg(target_family = "wasm")]
    let moved = std::pin::pin!(moved).poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
    match moved {
        Poll::Ready(moved) => moved,
        Poll::Pending => {
            Err(error!(Device, OP, "{name} is on a GPU that the module is not on; move one of them first"))
        }
    }
}
