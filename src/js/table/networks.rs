//! The parts of networks.

use crate::js::declare::entries;
use crate::nn::functional::{self as F, Approximate, ClassLoss, Pad, PadMode, Reduction};
use crate::{Generator, Scalar, Tensor};

entries! {
    #[section = "Networks"]
    #[namespace = "nn.functional"] relu(input: &Tensor) => F::relu(input);
    #[namespace = "nn.functional"] gelu(input: &Tensor, approximate: Approximate = Approximate::default()) => F::gelu(input, approximate);
    #[namespace = "nn.functional"] linear(input: &Tensor, weight: &Tensor, bias: &Tensor [?]) => F::linear(input, weight, bias);
    #[namespace = "nn.functional"] dropout(input: &Tensor, p: f64 = 0.5, training: bool = true; generator: Generator [?]) => F::dropout(input, p, training, generator.as_ref());
    #[namespace = "nn.functional"] pad(input: &Tensor, pad: Vec<isize>, mode: PadMode [Pad], value: Scalar [?]) => F::pad(input, pad, Pad { mode, value });
    #[namespace = "nn.functional"] one_hot(input: &Tensor, num_classes: usize) => F::one_hot(input, num_classes);
    #[namespace = "nn.functional"] mse_loss(input: &Tensor, target: &Tensor; reduction: Reduction = Reduction::default()) => F::mse_loss(input, target, reduction);
    #[namespace = "nn.functional"] cross_entropy(input: &Tensor, target: &Tensor, weight: Tensor [?]; ignore_index: i64 [ClassLoss], reduction: Reduction [ClassLoss], label_smoothing: f64 [ClassLoss]) => F::cross_entropy(input, target, ClassLoss { weight, ignore_index, reduction, label_smoothing });
    #[namespace = "nn.functional"] nll_loss(input: &Tensor, target: &Tensor, weight: Tensor [?]; ignore_index: i64 [ClassLoss], reduction: Reduction [ClassLoss]) => F::nll_loss(input, target, ClassLoss { weight, ignore_index, reduction, ..ClassLoss::default() });
}
