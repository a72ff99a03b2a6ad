//! Gradient clipping. Nothing is read back, so a GPU is never waited for.

use crate::error::{Result, TryVec, ensure, named};
use crate::{Device, Norm, Tensor, no_grad};

/// The options of [`clip_grad_norm_`].
#[derive(Clone, Copy, Debug)]
pub struct ClipNorm {
    /// The power of the norm, which may be infinite.
    pub norm_type: f64,
    /// Whether a norm that is NaN or infinite is an error. On a GPU, that comes with the next read of the norm,
    /// the gradients or what is computed from them.
    pub error_if_nonfinite: bool,
}

impl Default for ClipNorm {
    fn default() -> Self {
        Self { norm_type: 2.0, error_if_nonfinite: false }
    }
}

/// Scales the gradients so that their norm, taken as one vector, is at most `max_norm`, and gives the norm that
/// they had.
pub fn clip_grad_norm_(parameters: &[Tensor], max_norm: f64, options: ClipNorm) -> Result<Tensor> {
    const OP: &str = "clip_grad_norm_";
    ensure!(max_norm >= 0.0, Argument, OP, "the greatest norm must not be negative, but is {max_norm}");
    let grads: Vec<_> = parameters.iter().filter_map(Tensor::grad).filter(|grad| grad.numel() > 0).collect();
    if grads.is_empty() {
        return Tensor::zeros([], parameters.first().map_or(&Device::cpu(), Tensor::device));
    }
    let norm = |tensor: &Tensor| tensor.norm(Norm { ord: options.norm_type, ..Norm::default() });
    let clip = || {
        let mut total = norm(&Tensor::stack(&grads.iter().map(norm).try_vec()?, 0)?)?;
        if options.error_if_nonfinite {
            total = total.provided(OP, &total.isfinite()?, "the norm of the gradients is not finite")?;
        }
        let scale = (max_norm / (&total + 1e-6)?)?.clamp_max(1)?;
        // Once here, rather than for every element.
        scale.compute()?;
        grads.iter().try_for_each(|grad| grad.mul_(&scale).map(drop)).map(|()| total)
    };
    named(OP, || no_grad(clip))
}

/// Limits each element of the gradients to the range from `-clip_value` to `clip_value`.
pub fn clip_grad_value_(parameters: &[Tensor], clip_value: f64) -> Result<()> {
    const OP: &str = "clip_grad_value_";
    ensure!(clip_value >= 0.0, Argument, OP, "the limit must not be negative, but is {clip_value}");
    let clip = |grad: Tensor| grad.clamp_(-clip_value, clip_value).map(drop);
    named(OP, || no_grad(|| parameters.iter().filter_map(Tensor::grad).try_for_each(clip)))
}
