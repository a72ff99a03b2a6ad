//! The standard layers, with PyTorch's parameter names and initial values. Each constructor ends in where to
//! put them: `&device`, or `(dtype, &device)`.

mod attention;
mod convolution;
mod linear;
mod norm;
mod recurrent;
mod stateless;

pub use attention::*;
pub use convolution::*;
pub use linear::*;
pub use norm::*;
pub use recurrent::*;
pub use stateless::*;

use super::init::uniform_;
use crate::{Create, Result, Tensor};

/// A parameter of one value.
fn filled(shape: &[usize], value: f64, create: &Create) -> Result<Tensor> {
    let dtype = Some(create.dtype.unwrap_or(crate::DType::Float32));
    Tensor::full(shape, value, Create { dtype, requires_grad: true, ..create.clone() })
}

/// A parameter that is uniform within one over the root of `fan`, as most start.
fn scattered(shape: &[usize], fan: usize, create: &Create) -> Result<Tensor> {
    let bound = if fan == 0 { 0.0 } else { (fan as f64).sqrt().recip() };
    uniform_(&filled(shape, 0.0, create)?, -bound, bound, None)
}

/// A weight of `shape` and perhaps a bias for `outputs`, both scattered for the weight's inputs.
fn weight_and_bias(
    shape: &[usize],
    outputs: Option<usize>,
    create: &Create,
) -> Result<(Tensor, Option<Tensor>)> {
    let fan = shape[1..].iter().fold(1usize, |fan, &size| fan.saturating_mul(size));
    Ok((
        scattered(shape, fan, create)?,
        outputs.map(|outputs| scattered(&[outputs], fan, create)).transpose()?,
    ))
}
