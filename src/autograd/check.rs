//! Checks gradients against finite differences.

use super::{GradOptions, grad};
use crate::error::{Result, TryVec, ensure};
use crate::tensor::tape::{no_grad, with_grad};
use crate::{DType, MemoryOrder, Scalar, Tensor};

const OP: &str = "gradcheck";

/// The options of [`gradcheck_async`]. The defaults are PyTorch's for float64, and looser otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub struct GradcheckOptions {
    /// The step: 1e-6 for float64, else 1e-2.
    pub eps: Option<f64>,
    /// The absolute tolerance: 1e-5 for float64, else 1e-3.
    pub atol: Option<f64>,
    /// The relative tolerance: 1e-3 for float64, else 1e-2.
    pub rtol: Option<f64>,
}

/// Compares the whole Jacobian of `function` with central differences, for each input that requires
/// gradients, and fails at the first entry that disagrees.
#[cfg(not(target_family = "wasm"))]
pub fn gradcheck(
    function: impl Fn(&[Tensor]) -> Result<Tensor>,
    inputs: &[Tensor],
    options: GradcheckOptions,
) -> Result<()> {
    pollster::block_on(gradcheck_async(function, inputs, options))
}

/// Compares the whole Jacobian of `function` with central differences, for each input that requires
/// gradients, and fails at the first entry that disagrees. All calls of `function` are made before this returns.
pub fn gradcheck_async<F: Fn(&[Tensor]) -> Result<Tensor>>(
    function: F,
    inputs: &[Tensor],
    options: GradcheckOptions,
) -> impl Future<Output = Result<()>> + use<F> {
    let check = |index: usize| {
        let double = inputs[index].dtype().to_real() == DType::Float64;
        let [eps, atol, rtol] = if double { [1e-6, 1e-5, 1e-3] } else { [1e-2, 1e-3, 1e-2] };
        let both = jacobians(&function, inputs, index, options.eps.unwrap_or(eps))?;
        let (dtype, width) = (both.dtype(), both.shape()[2]);
        let tolerances = [options.atol.unwrap_or(atol), options.rtol.unwrap_or(rtol)];
        Ok(both.read(Ok(()), move |bytes| compare(bytes, dtype, width, index, tolerances)))
    };
    let checks = (0..inputs.len()).filter(|&index| inputs[index].requires_grad()).map(check).try_vec();
    async move {
        let checks = checks?;
        ensure!(!checks.is_empty(), Gradient, OP, "no input requires gradients");
        for check in checks {
            check.await?;
        }
        Ok(())
    }
}

/// Compares the two halves of `bytes`, which are Jacobians with rows of `width` for input `index`.
fn compare(bytes: &[u8], dtype: DType, width: usize, index: usize, [atol, rtol]: [f64; 2]) -> Result<()> {
    let (analytic, numeric) = bytes.split_at(bytes.len() / 2);
    for (entry, pair) in analytic.chunks(dtype.size()).zip(numeric.chunks(dtype.size())).enumerate() {
        let [analytic, numeric] = [pair.0, pair.1].map(|bytes| Scalar::from_bytes(bytes, dtype).to_f64());
        let (row, column) = (entry / width, entry % width);
        ensure!(
            (analytic - numeric).abs() <= atol + rtol * numeric.abs(),
            Gradient,
            OP,
            "output element {row} has gradient {analytic} for element {column} of input {index}, but differences give {numeric}"
        );
    }
    Ok(())
}

/// Each complex number counts as two real ones.
fn as_real(x: &Tensor) -> Result<Tensor> {
    if x.is_complex() { x.view_as_real() } else { Ok(x.clone()) }
}

/// The Jacobian for one input by the backward pass, stacked on the one by central differences.
fn jacobians(
    function: &impl Fn(&[Tensor]) -> Result<Tensor>,
    inputs: &[Tensor],
    index: usize,
    eps: f64,
) -> Result<Tensor> {
    // The function may take gradients itself.
    let function = |inputs: &[Tensor]| with_grad(true, || as_real(&function(inputs)?));
    let (input, output) = (&as_real(&inputs[index].detach())?, function(inputs)?);
    let zeros = Tensor::zeros([output.numel(), input.numel()], (input.dtype().arithmetic(), input.device()))?;
    let both = Tensor::stack(&[zeros.clone(), zeros], 0)?;
    let one_hot = |like: &Tensor, at: usize| {
        Tensor::coordinate(like.device(), &[like.numel()], 0).eq(at)?.reshape(like.shape())?.to(like.dtype())
    };
    no_grad(|| {
        for row in (0..output.numel()).filter(|_| output.requires_grad()) {
            let grad_outputs = vec![Some(one_hot(&output, row)?)];
            let options = GradOptions {
                grad_outputs,
                retain_graph: Some(true),
                allow_unused: true,
                create_graph: false,
            };
            if let Some(gradient) = &grad(std::slice::from_ref(&output), &inputs[index..=index], options)?[0]
            {
                both.set((0, row as isize), as_real(gradient)?.reshape([input.numel()])?)?;
            }
        }
        for column in 0..input.numel() {
            let [above, below] = [eps, -eps].map(|step| {
                let mut moved = inputs.to_vec();
                let near = input.add(one_hot(input, column)?.mul(step))?;
                let near = if inputs[index].is_complex() {
                    near.copy_in(MemoryOrder::C)?.view_as_complex()?.frozen()
                } else {
                    near
                };
                moved[index] = near.requires_grad_(true)?;
                function(&moved)?.reshape([output.numel()])
            });
            both.set((1, .., column as isize), above?.sub(below)?.div(2.0 * eps)?)?;
        }
        Ok(both)
    })
}
