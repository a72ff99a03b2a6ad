//! Activations, norms, attention and losses.

use crate::js::declare::entries;
use crate::nn::functional::{self as F, *};
use crate::{Dims, Generator, Scalar, Tensor};

entries! {
    #[section = "Activations"]
    #[namespace = "nn.functional"] #[module = "ReLU"] #[overwrites] relu(input: &Tensor) => F::relu(input);
    #[namespace = "nn.functional"] #[module = "ReLU6"] #[overwrites] relu6(input: &Tensor) => F::relu6(input);
    #[namespace = "nn.functional"] #[module = "LeakyReLU"] #[overwrites] leaky_relu(input: &Tensor, negative_slope: f64 = 0.01) => F::leaky_relu(input, negative_slope);
    #[namespace = "nn.functional"] prelu(input: &Tensor, weight: &Tensor) => F::prelu(input, weight);
    #[namespace = "nn.functional"] #[module = "ELU"] #[overwrites] elu(input: &Tensor, alpha: f64 = 1.0) => F::elu(input, alpha);
    #[namespace = "nn.functional"] #[module = "GELU"] gelu(input: &Tensor, approximate: Approximate = Approximate::default()) => F::gelu(input, approximate);
    #[namespace = "nn.functional"] #[module = "SiLU"] #[overwrites] silu(input: &Tensor) => F::silu(input);
    #[namespace = "nn.functional"] #[module = "Mish"] #[overwrites] mish(input: &Tensor) => F::mish(input);
    #[namespace = "nn.functional"] #[module = "Softplus"] softplus(input: &Tensor, beta: f64 = 1.0, threshold: f64 = 20.0) => F::softplus(input, beta, threshold);
    #[namespace = "nn.functional"] #[module = "Sigmoid"] sigmoid(input: &Tensor) => input.sigmoid();
    #[namespace = "nn.functional"] #[module = "LogSigmoid"] logsigmoid(input: &Tensor) => F::logsigmoid(input);
    #[namespace = "nn.functional"] #[module = "Tanh"] tanh(input: &Tensor) => input.tanh();
    #[namespace = "nn.functional"] #[module = "Hardtanh"] #[overwrites] hardtanh(input: &Tensor, min_val: f64 = -1.0, max_val: f64 = 1.0) => F::hardtanh(input, min_val, max_val);
    #[namespace = "nn.functional"] #[module = "Hardsigmoid"] #[overwrites] hardsigmoid(input: &Tensor) => F::hardsigmoid(input);
    #[namespace = "nn.functional"] #[module = "Hardswish"] #[overwrites] hardswish(input: &Tensor) => F::hardswish(input);
    #[namespace = "nn.functional"] #[module = "GLU"] glu(input: &Tensor, dim: isize = -1) => F::glu(input, dim);
    #[internal] #[module = "Softmax"] softmax_layer(input: &Tensor, dim: isize = -1) => input.softmax(dim);
    #[internal] #[module = "LogSoftmax"] log_softmax_layer(input: &Tensor, dim: isize = -1) => input.log_softmax(dim);

    #[section = "Layers as functions"]
    #[namespace = "nn.functional"] linear(input: &Tensor, weight: &Tensor, bias: &Tensor [?]) => F::linear(input, weight, bias);
    #[namespace = "nn.functional"] quantize_weight(weight: &Tensor, bits: usize = 8) => F::quantize_weight(weight, bits);
    #[namespace = "nn.functional"] quantized_linear(input: &Tensor, weight: &Tensor, scales: &Tensor, bias: &Tensor [?]) => F::quantized_linear(input, weight, scales, bias);
    #[namespace = "nn.functional"] embedding(input: &Tensor, weight: &Tensor, padding_idx: isize [?]) => F::embedding(input, weight, padding_idx);
    #[namespace = "nn.functional"] #[module = "Dropout"] #[overwrites] dropout(input: &Tensor, p: f64 = 0.5, training: bool = true; generator: Generator [?]) => F::dropout(input, p, training, generator.as_ref());
    #[namespace = "nn.functional"] pad(input: &Tensor, pad: Vec<isize>, mode: PadMode [Pad], value: Scalar [?]) => F::pad(input, pad, Pad { mode, value });
    #[namespace = "nn.functional"] one_hot(input: &Tensor, num_classes: usize) => F::one_hot(input, num_classes);
    #[namespace = "nn.functional"] scaled_dot_product_attention(query: &Tensor, key: &Tensor, value: &Tensor, attn_mask: Tensor [?], dropout_p: f64 [AttentionOptions], is_causal: bool [AttentionOptions]; scale: f64 [?], enable_gqa: bool [AttentionOptions]) => F::scaled_dot_product_attention(query, key, value, AttentionOptions { attn_mask, dropout_p, is_causal, scale, enable_gqa });
    #[namespace = "nn.functional"] batch_norm(input: &Tensor, running_mean: Option<&Tensor>, running_var: Option<&Tensor>, weight: &Tensor [?], bias: &Tensor [?], training: bool [BatchNormOptions], momentum: f64 [BatchNormOptions], eps: f64 [BatchNormOptions]) => F::batch_norm(input, running_mean, running_var, weight, bias, BatchNormOptions { training, momentum, eps });
    #[namespace = "nn.functional"] layer_norm(input: &Tensor, normalized_shape: Vec<usize>, weight: &Tensor [?], bias: &Tensor [?], eps: f64 = NORM_EPS) => F::layer_norm(input, normalized_shape, weight, bias, eps);
    #[namespace = "nn.functional"] group_norm(input: &Tensor, num_groups: usize, weight: &Tensor [?], bias: &Tensor [?], eps: f64 = NORM_EPS) => F::group_norm(input, num_groups, weight, bias, eps);
    #[namespace = "nn.functional"] rms_norm(input: &Tensor, normalized_shape: Vec<usize>, weight: &Tensor [?], eps: f64 [?]) => F::rms_norm(input, normalized_shape, weight, eps);
    #[namespace = "nn.functional"] normalize(input: &Tensor, p: f64 [Normalize], dim: Dims [Normalize], eps: f64 [Normalize]) => F::normalize(input, Normalize { p, dim, eps });
    #[namespace = "nn.functional"] #[module = "CosineSimilarity"] cosine_similarity(x1: &Tensor, x2: &Tensor, dim: isize [CosineSimilarity], eps: f64 [CosineSimilarity]) => F::cosine_similarity(x1, x2, CosineSimilarity { dim, eps });
    #[internal] #[module = "Flatten"] flatten_layer(input: &Tensor, start_dim: isize = 1, end_dim: isize = -1) => input.flatten(start_dim, end_dim);

    #[section = "Losses"]
    #[namespace = "nn.functional"] #[module = "MSELoss"] mse_loss(input: &Tensor, target: &Tensor; reduction: Reduction = Reduction::default()) => F::mse_loss(input, target, reduction);
    #[namespace = "nn.functional"] #[module = "L1Loss"] l1_loss(input: &Tensor, target: &Tensor; reduction: Reduction = Reduction::default()) => F::l1_loss(input, target, reduction);
    #[namespace = "nn.functional"] #[module = "SmoothL1Loss"] smooth_l1_loss(input: &Tensor, target: &Tensor; reduction: Reduction = Reduction::default(), beta: f64 = 1.0) => F::smooth_l1_loss(input, target, reduction, beta);
    #[namespace = "nn.functional"] #[module = "HuberLoss"] huber_loss(input: &Tensor, target: &Tensor; reduction: Reduction = Reduction::default(), delta: f64 = 1.0) => F::huber_loss(input, target, reduction, delta);
    #[namespace = "nn.functional"] #[module = "CrossEntropyLoss"] cross_entropy(input: &Tensor, target: &Tensor, weight: Tensor [?]; ignore_index: i64 [ClassLoss], reduction: Reduction [ClassLoss], label_smoothing: f64 [ClassLoss]) => F::cross_entropy(input, target, ClassLoss { weight, ignore_index, reduction, label_smoothing });
    #[namespace = "nn.functional"] #[module = "NLLLoss"] nll_loss(input: &Tensor, target: &Tensor, weight: Tensor [?]; ignore_index: i64 [ClassLoss], reduction: Reduction [ClassLoss]) => F::nll_loss(input, target, ClassLoss { weight, ignore_index, reduction, ..ClassLoss::default() });
    #[namespace = "nn.functional"] #[module = "BCELoss"] binary_cross_entropy(input: &Tensor, target: &Tensor, weight: &Tensor [?]; reduction: Reduction = Reduction::default()) => F::binary_cross_entropy(input, target, weight, reduction);
    #[namespace = "nn.functional"] #[module = "BCEWithLogitsLoss"] binary_cross_entropy_with_logits(input: &Tensor, target: &Tensor, weight: &Tensor [?]; reduction: Reduction = Reduction::default(), pos_weight: &Tensor [?]) => F::binary_cross_entropy_with_logits(input, target, weight, reduction, pos_weight);
    #[namespace = "nn.functional"] #[module = "KLDivLoss"] kl_div(input: &Tensor, target: &Tensor; reduction: KlReduction = KlReduction::default(), log_target: bool = false) => F::kl_div(input, target, reduction, log_target);
}
