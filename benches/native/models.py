"""The published models in PyTorch, each as a function of its weights and the row's inputs."""

import json
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

Weights = dict[str, Tensor]


def read_weights(path: str) -> Weights:
    """The float32 tensors of a safetensors file. GPT-2's layers are turned to have their outputs first, as the others do."""
    data = bytearray(Path(path).read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    weights = {}
    for name, entry in json.loads(data[8:start]).items():
        if entry.get("dtype") == "F32":
            begin, end = entry["data_offsets"]
            weight = torch.frombuffer(data[start + begin : start + end], dtype=torch.float32).view(entry["shape"])
            weight = weight.T if ".c_" in name and weight.ndim == 2 else weight
            weights[name.removeprefix("transformer.")] = weight.clone(memory_format=torch.contiguous_format)
    return weights


def layer(weights: Weights, name: str) -> tuple[Tensor, Tensor]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def norm(x: Tensor, weight: Tensor, bias: Tensor, eps: float = 1e-5) -> Tensor:
    return F.layer_norm(x, [int(weight.shape[0])], weight, bias, eps)


def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.view(x.shape[0], x.shape[1], heads, -1).transpose(1, 2)


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)


def minilm(weights: Weights, ids: Tensor) -> Tensor:
    def closing(x: Tensor, residual: Tensor, name: str) -> Tensor:
        return norm(F.linear(x, *layer(weights, f"{name}.dense")) + residual, *layer(weights, f"{name}.LayerNorm"), 1e-12)

    words, types, positions = (weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "token_type", "position"))
    x = norm(F.embedding(ids, words) + types[0] + positions[: ids.shape[1]], *layer(weights, "embeddings.LayerNorm"), 1e-12)
    for block in (f"encoder.layer.{index}" for index in range(6)):
        heads = (split_heads(F.linear(x, *layer(weights, f"{block}.attention.self.{name}")), 12) for name in ("query", "key", "value"))
        x = closing(attend(*heads), x, f"{block}.attention.output")
        x = closing(F.gelu(F.linear(x, *layer(weights, f"{block}.intermediate.dense"))), x, f"{block}.output")
    return x


def resnet(weights: Weights, images: Tensor) -> Tensor:
    def conv(x: Tensor, name: str, statistics: str, stride: int) -> Tensor:
        filters = weights[f"{name}.weight"]
        x = F.conv2d(x, filters, None, stride, int(filters.shape[-1]) // 2)
        return F.batch_norm(x, weights[f"{statistics}.running_mean"], weights[f"{statistics}.running_var"], *layer(weights, statistics))

    x = F.max_pool2d(conv(images, "conv1", "bn1", 2).relu_(), 3, 2, 1)
    for index in range(8):
        block, stride = f"layer{index // 2 + 1}.{index % 2}", 2 if index > 0 and index % 2 == 0 else 1
        hidden = conv(x, f"{block}.conv1", f"{block}.bn1", stride).relu_()
        if stride > 1:
            x = conv(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = conv(hidden, f"{block}.conv2", f"{block}.bn2", 1).add_(x).relu_()
    return F.linear(x.mean((2, 3)), *layer(weights, "fc"))


def gpt2(weights: Weights, token: Tensor, *cache: Tensor) -> Tensor:
    x = F.embedding(token, weights["wte.weight"]) + weights["wpe.weight"][cache[0].shape[2]]
    for index in range(6):
        block = f"h.{index}"
        projected = F.linear(norm(x, *layer(weights, f"{block}.ln_1")), *layer(weights, f"{block}.attn.c_attn"))
        query, key, value = split_heads(projected, 36).split(12, 1)
        attended = attend(query, torch.cat([cache[2 * index], key], 2), torch.cat([cache[2 * index + 1], value], 2))
        x = x + F.linear(attended, *layer(weights, f"{block}.attn.c_proj"))
        hidden = F.linear(norm(x, *layer(weights, f"{block}.ln_2")), *layer(weights, f"{block}.mlp.c_fc"))
        x = x + F.linear(F.gelu(hidden, approximate="tanh"), *layer(weights, f"{block}.mlp.c_proj"))
    return F.linear(norm(x, *layer(weights, "ln_f")), weights["wte.weight"])
