//! Layers and losses as functions, as in `torch.nn.functional`.

mod activation;
mod attention;
mod bands;
mod batch_norm;
mod convolution;
mod correlation;
mod direction;
mod extent;
mod interpolate;
mod layers;
mod loss;
mod multihead;
mod norm;
mod pad;
mod pool;
mod quantized;
mod recurrent;
mod regression;
mod softmax;

pub use activation::*;
pub use attention::*;
pub use batch_norm::*;
pub use convolution::*;
pub use direction::*;
pub use extent::Extent;
pub use interpolate::*;
pub use layers::*;
pub use loss::*;
pub use multihead::*;
pub use norm::*;
pub use pad::*;
pub use pool::*;
pub use quantized::*;
pub use recurrent::*;
pub use regression::*;
pub use softmax::*;
