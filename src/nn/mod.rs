//! Neural networks, as in `torch.nn`.
//!
//! A model is a struct of layers and tensors. [`module!`] lists its fields, which gives it all of [`Module`].
//!
//! ```
//! use tenrec::nn::{self, Layer, Linear, Module};
//! use tenrec::{Device, Result, Tensor};
//!
//! struct Net {
//!     hidden: Linear,
//!     out: Linear,
//! }
//! nn::module!(Net { hidden, out });
//!
//! impl Layer for Net {
//!     fn forward(&self, x: &Tensor) -> Result<Tensor> {
//!         self.out.forward(&self.hidden.forward(x)?.relu()?)
//!     }
//! }
//!
//! let device = Device::cpu();
//! let net = Net { hidden: Linear::new(4, 8, true, &device)?, out: Linear::new(8, 2, true, &device)? };
//! assert_eq!(net.forward(&Tensor::randn([5, 4], &device)?)?.shape(), [5, 2]);
//! assert!(net.state_dict().contains_key("hidden.weight"));
//! # Ok::<(), tenrec::Error>(())
//! ```

pub mod functional;
pub mod init;
mod layers;
mod member;
mod module;
pub(crate) mod state;

pub use layers::*;
pub use member::{Buffer, Item, ItemMut, Member, Training};
pub use module::{Layer, Module};
pub use state::Unmatched;

#[doc(inline)]
pub use crate::nn_module as module;

/// Gradient clipping, where PyTorch has it.
pub mod utils {
    pub use crate::optim::{ClipNorm, clip_grad_norm_, clip_grad_value_};
}
