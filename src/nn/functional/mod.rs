//! Layers and losses as functions, as in `torch.nn.functional`.

mod activation;
mod layers;
mod loss;
mod pad;

pub use activation::{Approximate, gelu, log_softmax, relu, softmax};
pub use layers::{dropout, linear, one_hot};
pub use loss::{ClassLoss, Reduction, cross_entropy, mse_loss, nll_loss};
pub use pad::{Pad, PadMode, pad};
