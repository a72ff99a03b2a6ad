//! The layers that have tensors of their own, which Rust makes and JavaScript's classes hold, and initialisers.

use wasm_bindgen::JsValue;

use super::files::tensors;
use crate::js::declare::entries;
use crate::js::output::{IntoJs, this};
use crate::js::runtime::fresh;
use crate::nn::functional::{self as F, *};
use crate::nn::init::{self, Fan, Kaiming, Nonlinearity, TruncNormal};
use crate::nn::{
    self, BatchNorm, BatchNormalization, Buffer, Layer, Member, Multihead, Normalization, Training, state,
};
use crate::{DType, Device, Generator, Operand, Result, Tensor};

/// A new layer's tensors, each in a pair after its name. The parameters are those that require gradients.
fn members(layer: Result<impl Member>) -> Result<Vec<Vec<JsValue>>> {
    fn pairs(layer: &dyn Member) -> Vec<Vec<JsValue>> {
        state::of(layer).into_iter().map(|(name, tensor)| vec![name.into(), tensor.into_js()]).collect()
    }
    Ok(pairs(&layer?))
}

entries! {
    #[section = "Layers"]
    /// `input` times the transpose of a weight, plus a bias.
    #[namespace = "nn"] #[layer] Linear(in_features: usize, out_features: usize, bias: bool = true; device: Device [?], dtype: DType [?]) => members(nn::Linear::new(in_features, out_features, bias, fresh(dtype, device, false)));
    /// A table with a row for each index.
    #[namespace = "nn"] #[layer] Embedding(num_embeddings: usize, embedding_dim: usize, padding_idx: isize [?]; device: Device [?], dtype: DType [?]) => members(nn::Embedding::new(num_embeddings, embedding_dim, padding_idx, fresh(dtype, device, false)));
    /// A leaky ReLU that learns its slope, or one for each channel.
    #[namespace = "nn"] #[layer] PReLU(num_parameters: usize = 1, init: f64 = 0.25; device: Device [?], dtype: DType [?]) => members(nn::PReLU::new(num_parameters, init, fresh(dtype, device, false)));
    /// `conv1d` with its own filters.
    #[namespace = "nn"] #[layer] Conv1d(in_channels: usize, out_channels: usize, kernel_size: Extent, stride: Extent [Conv], padding: Padding [Conv], dilation: Extent [Conv], groups: usize [Conv], bias: bool = true, padding_mode: PaddingMode [Conv]; device: Device [?], dtype: DType [?]) => members(nn::Conv1d::new(in_channels, out_channels, kernel_size, Conv { stride, padding, dilation, groups, padding_mode }, bias, fresh(dtype, device, false)));
    /// `conv2d` with its own filters.
    #[namespace = "nn"] #[layer] Conv2d(in_channels: usize, out_channels: usize, kernel_size: Extent, stride: Extent [Conv], padding: Padding [Conv], dilation: Extent [Conv], groups: usize [Conv], bias: bool = true, padding_mode: PaddingMode [Conv]; device: Device [?], dtype: DType [?]) => members(nn::Conv2d::new(in_channels, out_channels, kernel_size, Conv { stride, padding, dilation, groups, padding_mode }, bias, fresh(dtype, device, false)));
    /// `conv3d` with its own filters.
    #[namespace = "nn"] #[layer] Conv3d(in_channels: usize, out_channels: usize, kernel_size: Extent, stride: Extent [Conv], padding: Padding [Conv], dilation: Extent [Conv], groups: usize [Conv], bias: bool = true, padding_mode: PaddingMode [Conv]; device: Device [?], dtype: DType [?]) => members(nn::Conv3d::new(in_channels, out_channels, kernel_size, Conv { stride, padding, dilation, groups, padding_mode }, bias, fresh(dtype, device, false)));
    /// `convTranspose1d` with its own filters.
    #[namespace = "nn"] #[layer] ConvTranspose1d(in_channels: usize, out_channels: usize, kernel_size: Extent, stride: Extent [ConvTranspose], padding: Extent [ConvTranspose], output_padding: Extent [ConvTranspose], groups: usize [ConvTranspose], bias: bool = true, dilation: Extent [ConvTranspose]; device: Device [?], dtype: DType [?]) => members(nn::ConvTranspose1d::new(in_channels, out_channels, kernel_size, ConvTranspose { stride, padding, output_padding, groups, dilation }, bias, fresh(dtype, device, false)));
    /// `convTranspose2d` with its own filters.
    #[namespace = "nn"] #[layer] ConvTranspose2d(in_channels: usize, out_channels: usize, kernel_size: Extent, stride: Extent [ConvTranspose], padding: Extent [ConvTranspose], output_padding: Extent [ConvTranspose], groups: usize [ConvTranspose], bias: bool = true, dilation: Extent [ConvTranspose]; device: Device [?], dtype: DType [?]) => members(nn::ConvTranspose2d::new(in_channels, out_channels, kernel_size, ConvTranspose { stride, padding, output_padding, groups, dilation }, bias, fresh(dtype, device, false)));
    /// `convTranspose3d` with its own filters.
    #[namespace = "nn"] #[layer] ConvTranspose3d(in_channels: usize, out_channels: usize, kernel_size: Extent, stride: Extent [ConvTranspose], padding: Extent [ConvTranspose], output_padding: Extent [ConvTranspose], groups: usize [ConvTranspose], bias: bool = true, dilation: Extent [ConvTranspose]; device: Device [?], dtype: DType [?]) => members(nn::ConvTranspose3d::new(in_channels, out_channels, kernel_size, ConvTranspose { stride, padding, output_padding, groups, dilation }, bias, fresh(dtype, device, false)));
    /// `batchNorm` with its own parameters and statistics. `BatchNorm1d`, `BatchNorm2d` and `BatchNorm3d` also check the
    /// rank of their input. With a `momentum` of `null`, the statistics are the mean over all batches.
    #[namespace = "nn"] #[layer] BatchNorm(num_features: usize, eps: f64 [BatchNormalization], momentum: Option<f64> [BatchNormalization], affine: bool [BatchNormalization], track_running_stats: bool [BatchNormalization]; device: Device [?], dtype: DType [?]) => members(BatchNorm::new(num_features, BatchNormalization { eps, momentum, affine, track_running_stats }, fresh(dtype, device, false)));
    /// `layerNorm` with its own parameters.
    #[namespace = "nn"] #[layer] LayerNorm(normalized_shape: Vec<usize>, eps: f64 [Normalization], elementwise_affine: bool = true, bias: bool [Normalization]; device: Device [?], dtype: DType [?]) => members(nn::LayerNorm::new(normalized_shape, Normalization { eps, affine: elementwise_affine, bias }, fresh(dtype, device, false)));
    /// `groupNorm` with its own parameters.
    #[namespace = "nn"] #[layer] GroupNorm(num_groups: usize, num_channels: usize, eps: f64 [Normalization], affine: bool [Normalization]; device: Device [?], dtype: DType [?]) => members(nn::GroupNorm::new(num_groups, num_channels, Normalization { eps, affine, bias: true }, fresh(dtype, device, false)));
    /// `rmsNorm` with its own weight.
    #[namespace = "nn"] #[layer] RMSNorm(normalized_shape: Vec<usize>, eps: f64 [?], elementwise_affine: bool = true; device: Device [?], dtype: DType [?]) => members(nn::RMSNorm::new(normalized_shape, eps, elementwise_affine, fresh(dtype, device, false)));
    /// Attention with its own projections. `forward(query, key, value, keyPaddingMask, needWeights = true, attnMask,
    /// averageAttnWeights = true, isCausal = false)` gives the result and the weights. A mask is true where attention is not allowed.
    #[namespace = "nn"] #[layer] MultiheadAttention(embed_dim: usize, num_heads: usize, dropout: f64 [Multihead], bias: bool [Multihead], add_bias_kv: bool [Multihead], add_zero_attn: bool [Multihead], kdim: usize [?], vdim: usize [?], batch_first: bool [Multihead]; device: Device [?], dtype: DType [?]) => members(nn::MultiheadAttention::new(embed_dim, num_heads, Multihead { dropout, bias, add_bias_kv, add_zero_attn, kdim, vdim, batch_first }, fresh(dtype, device, false)));
    /// Long short-term memory layers. `forward(input, [h, c]?)` gives `[output, [h, c]]`.
    #[namespace = "nn"] #[layer] LSTM(input_size: usize, hidden_size: usize, num_layers: usize [Recurrence], bias: bool [Recurrence], batch_first: bool [Recurrence], dropout: f64 [Recurrence], bidirectional: bool [Recurrence], proj_size: usize [Recurrence]; device: Device [?], dtype: DType [?]) => members(nn::LSTM::new(input_size, hidden_size, Recurrence { num_layers, bias, batch_first, dropout, bidirectional, proj_size }, fresh(dtype, device, false)));
    /// Gated recurrent layers. `forward(input, h?)` gives `[output, h]`.
    #[namespace = "nn"] #[layer] GRU(input_size: usize, hidden_size: usize, num_layers: usize [Recurrence], bias: bool [Recurrence], batch_first: bool [Recurrence], dropout: f64 [Recurrence], bidirectional: bool [Recurrence]; device: Device [?], dtype: DType [?]) => members(nn::GRU::new(input_size, hidden_size, Recurrence { num_layers, bias, batch_first, dropout, bidirectional, proj_size: 0 }, fresh(dtype, device, false)));

    #[internal] batch_norm_layer(input: &Tensor, weight: Option<Tensor>, bias: Option<Tensor>, mean: Option<Tensor>, variance: Option<Tensor>, count: Option<Tensor>, eps: f64, momentum: Option<f64>, training: bool) => BatchNorm { weight, bias, running_mean: mean.map(Buffer), running_var: variance.map(Buffer), num_batches_tracked: count.map(Buffer), eps, momentum, training: Training(training) }.forward(input);
    #[internal] #[returns = "[Tensor, Tensor | null]"] multihead_layer(in_weights: Vec<Tensor>, in_bias: Option<Tensor>, out_weight: Tensor, out_bias: Option<Tensor>, extra: Vec<Tensor>, num_heads: usize, dropout: f64, add_zero_attn: bool, batch_first: bool, query: &Tensor, key: &Tensor, value: &Tensor, key_padding_mask: Tensor [?], need_weights: bool [Attend], attn_mask: Tensor [?], average_attn_weights: bool [Attend], is_causal: bool [Attend]) => F::multi_head_attention([query, key, value], &Projections { in_weights, in_bias, out_weight, out_bias, extra: extra.try_into().ok() }, Heads { num_heads, dropout, add_zero_attn, batch_first }, Attend { key_padding_mask, need_weights, attn_mask, average_attn_weights, is_causal }).map(|(output, weights)| vec![Some(output), weights]);
    #[internal] #[returns = "[Tensor, Tensor, Tensor]"] lstm_layer(input: &Tensor, hx: Option<Vec<&Tensor>>, weights: Vec<Tensor>, num_layers: usize, bias: bool, batch_first: bool, dropout: f64, bidirectional: bool, proj_size: usize) => F::lstm(input, hx.map(|hx| hx.try_into().map_err(|_| crate::error::error!(Argument, "lstm", "hx must be a hidden state and a cell state"))).transpose()?, &weights, Recurrence { num_layers, bias, batch_first, dropout, bidirectional, proj_size }).map(|(output, [hidden, cell])| vec![output, hidden, cell]);
    #[internal] gru_layer(input: &Tensor, hx: Option<&Tensor>, weights: Vec<Tensor>, num_layers: usize, bias: bool, batch_first: bool, dropout: f64, bidirectional: bool) => F::gru(input, hx, &weights, Recurrence { num_layers, bias, batch_first, dropout, bidirectional, proj_size: 0 });
    #[internal] #[returns = "[string[], string[]]"] load_state(own: Vec<&str>, targets: Vec<Tensor>, names: Vec<&str>, values: Vec<Tensor>, strict: bool) => state::load(&own.into_iter().map(String::from).zip(targets).collect::<Vec<_>>(), &tensors(names, values), strict).map(|unmatched| vec![unmatched.missing_keys, unmatched.unexpected_keys]);
    #[internal] convert_member(tensor: &Tensor, dtype: DType) => if tensor.dtype().is_float() { state::converted(tensor, dtype) } else { Ok(tensor.clone()) };
    #[internal] retire(old: &Tensor, replacement: &Tensor) => { state::retire(old, replacement); Ok(()) };

    #[section = "Initialisers"]
    #[namespace = "nn.init"] calculate_gain(nonlinearity: Nonlinearity, param: f64 [?]) => Ok(init::calculate_gain(nonlinearity, param));
    #[namespace = "nn.init"] uniform_(tensor: &Tensor, a: f64 = 0.0, b: f64 = 1.0, generator: Generator [?]) => this(init::uniform_(tensor, a, b, generator.as_ref()));
    #[namespace = "nn.init"] normal_(tensor: &Tensor, mean: f64 = 0.0, std: f64 = 1.0, generator: Generator [?]) => this(init::normal_(tensor, mean, std, generator.as_ref()));
    #[namespace = "nn.init"] trunc_normal_(tensor: &Tensor, mean: f64 [TruncNormal], std: f64 [TruncNormal], a: f64 [TruncNormal], b: f64 [TruncNormal], generator: Generator [?]) => this(init::trunc_normal_(tensor, TruncNormal { mean, std, a, b }, generator.as_ref()));
    #[namespace = "nn.init"] constant_(tensor: &Tensor, val: Operand) => this(init::constant_(tensor, val));
    #[namespace = "nn.init"] zeros_(tensor: &Tensor) => this(init::zeros_(tensor));
    #[namespace = "nn.init"] ones_(tensor: &Tensor) => this(init::ones_(tensor));
    #[namespace = "nn.init"] eye_(tensor: &Tensor) => this(init::eye_(tensor));
    #[namespace = "nn.init"] xavier_uniform_(tensor: &Tensor, gain: f64 = 1.0, generator: Generator [?]) => this(init::xavier_uniform_(tensor, gain, generator.as_ref()));
    #[namespace = "nn.init"] xavier_normal_(tensor: &Tensor, gain: f64 = 1.0, generator: Generator [?]) => this(init::xavier_normal_(tensor, gain, generator.as_ref()));
    #[namespace = "nn.init"] kaiming_uniform_(tensor: &Tensor, a: f64 [Kaiming], mode: Fan [Kaiming], nonlinearity: Nonlinearity [Kaiming], generator: Generator [?]) => this(init::kaiming_uniform_(tensor, Kaiming { a, mode, nonlinearity }, generator.as_ref()));
    #[namespace = "nn.init"] kaiming_normal_(tensor: &Tensor, a: f64 [Kaiming], mode: Fan [Kaiming], nonlinearity: Nonlinearity [Kaiming], generator: Generator [?]) => this(init::kaiming_normal_(tensor, Kaiming { a, mode, nonlinearity }, generator.as_ref()));
}
