//! Reverse-mode differentiation.

mod check;
mod walk;

use std::sync::Arc;

#[cfg(not(target_family = "wasm"))]
pub use check::gradcheck;
pub use check::{GradcheckOptions, gradcheck_async};

use crate::Tensor;
use crate::error::{Result, TryVec, ensure, error};
use crate::tensor::tape::{Node, check_gradients, no_grad, with_grad};
use walk::Walk;

/// The options of [`Tensor::backward_with`].
#[derive(Clone, Debug, Default)]
pub struct BackwardOptions {
    /// The gradient of the tensor itself. A single element needs none.
    pub gradient: Option<Tensor>,
    /// Keep the saved tensors, so that the graph can be walked again. It follows `create_graph` by default.
    pub retain_graph: Option<bool>,
    /// Record the backward pass, so that its results can be differentiated.
    pub create_graph: bool,
}

/// The options of [`grad`].
#[derive(Clone, Debug, Default)]
pub struct GradOptions {
    /// The gradient of each output. A single element needs none.
    pub grad_outputs: Vec<Option<Tensor>>,
    /// As in [`BackwardOptions`].
    pub retain_graph: Option<bool>,
    /// As in [`BackwardOptions`].
    pub create_graph: bool,
    /// Give no gradient, rather than an error, for an input that the outputs do not depend on.
    pub allow_unused: bool,
}

impl Tensor {
    /// Adds this single element's gradient to the `grad` of every leaf that it depends on.
    pub fn backward(&self) -> Result<()> {
        self.backward_with(BackwardOptions::default())
    }

    /// Adds this tensor's gradient to the `grad` of every leaf that it depends on.
    pub fn backward_with(&self, options: BackwardOptions) -> Result<()> {
        const OP: &str = "backward";
        with_grad(options.create_graph, || {
            let mut walk = Walk::new(OP, options.retain_graph.unwrap_or(options.create_graph));
            walk.seed(self, options.gradient.as_ref())?;
            // Nothing is accumulated until every gradient has been computed.
            let mut updates = Vec::new();
            for (node, gradient) in walk.run(None)? {
                let Some((slot, layout)) =
                    node.leaf.as_ref().and_then(|(slot, layout)| Some((slot.upgrade()?, layout)))
                else {
                    continue;
                };
                // In the leaf's own memory order, an optimiser walks both together.
                let gradient = gradient.packed(OP, Some(&layout.order()))?;
                gradient.compute()?;
                updates.push((slot, gradient));
            }
            for (slot, gradient) in updates {
                let mut slot = slot.lock();
                *slot = Some(match &*slot {
                    None => gradient,
                    Some(earlier) if options.create_graph => earlier.add(gradient)?,
                    Some(earlier) => earlier.add_(gradient)?,
                });
                slot.as_ref().map_or(Ok(()), Self::compute)?;
            }
            Ok(())
        })
    }
}

/// The gradients of `outputs` with respect to each of `inputs`. No `grad` is changed.
pub fn grad(outputs: &[Tensor], inputs: &[Tensor], options: GradOptions) -> Result<Vec<Option<Tensor>>> {
    const OP: &str = "grad";
    let (given, needed) = (options.grad_outputs.len(), outputs.len());
    ensure!(given == 0 || given == needed, Argument, OP, "there are {given} gradients for {needed} outputs");
    let untracked = |index| error!(Gradient, OP, "input {index} does not require gradients");
    let wanted =
        (0..).zip(inputs).map(|(index, input): (u32, _)| input.node().ok_or_else(|| untracked(index)));
    let wanted = wanted.try_vec()?;
    with_grad(options.create_graph, || {
        let mut walk = Walk::new(OP, options.retain_graph.unwrap_or(options.create_graph));
        for (index, output) in outputs.iter().enumerate() {
            walk.seed(output, options.grad_outputs.get(index).and_then(Option::as_ref))?;
        }
        if let Some(index) = walk.unreached(&wanted).filter(|_| !options.allow_unused) {
            return Err(error!(
                Gradient,
                OP, "the outputs do not depend on input {index}; allow unused inputs if that is expected"
            ));
        }
        let found = walk.run(Some(&wanted))?;
        let gradient = |wanted: &Arc<Node>| {
            let index = found.binary_search_by(|(node, _)| wanted.sequence.cmp(&node.sequence)).ok()?;
            // A storage of its own keeps each result apart from the gradients that were passed in.
            Some(found[index].1.frozen())
        };
        Ok(wanted.iter().map(gradient).collect())
    })
}

/// Gives a function a gradient of your own.
///
/// `forward` runs without recording, and returns its value with a function that turns the value's gradient
/// into one for each of `inputs`.
///
/// ```
/// use tenrec::{Device, Tensor, autograd};
///
/// let x = Tensor::from_slice(&[0.4f32, 1.7], [2], &Device::cpu())?.requires_grad_(true)?;
/// let straight_through = |gradient: &Tensor| Ok(vec![Some(gradient.clone())]);
/// let y = autograd::custom_gradient(&[x.clone()], |x| Ok((x[0].round()?, straight_through)))?;
/// y.sum(..)?.backward()?;
/// assert_eq!(x.grad().unwrap().to_vec::<f32>()?, [1.0, 1.0]);
/// # Ok::<(), tenrec::Error>(())
/// ```
pub fn custom_gradient<B>(
    inputs: &[Tensor],
    forward: impl FnOnce(&[Tensor]) -> Result<(Tensor, B)>,
) -> Result<Tensor>
where
    B: Fn(&Tensor) -> Result<Vec<Option<Tensor>>> + Send + Sync + 'static,
{
    const OP: &str = "custom_gradient";
    let (value, backward) = no_grad(|| forward(inputs))?;
    let devices: Vec<_> = inputs.iter().map(|input| input.device().clone()).collect();
    let formula = move |gradient: &Tensor, _: &[Tensor]| {
        let gradients = backward(gradient)?;
        check_gradients(OP, &gradients, devices.iter())?;
        Ok(gradients.into())
    };
    Tensor::new(value.snapshot()).record(OP).jointly(inputs, Arc::new(formula)).finish()
}
