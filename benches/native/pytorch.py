"""PyTorch's side of the benchmark: answers the requests of host.ts, one line of JSON each."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from harness import load, milliseconds, requests, respond

Call = Callable[[], Tensor]


def gelu(x: Tensor) -> Tensor:
    return (torch.tanh((x * x * x * 0.044715 + x) * 0.79788456) + 1) * x * 0.5


def add_chain(x: Tensor, b: Tensor, steps: int) -> Tensor:
    for _ in range(steps):
        x = x + b
    return x


def adam(x: Tensor, classes: Tensor, *parameters: Tensor) -> Call:
    labels = classes.long()
    w1, b1, w2, b2 = (parameter.requires_grad_() for parameter in parameters)
    optimizer = torch.optim.Adam(parameters, lr=1e-3, fused=True)

    def step() -> Tensor:
        optimizer.zero_grad()
        loss = F.cross_entropy(F.linear(F.linear(x, w1, b1).relu(), w2, b2), labels)
        loss.backward()
        optimizer.step()
        return loss

    return step


def read_safetensors(path: str) -> dict[str, Tensor]:
    data = bytearray(Path(path).read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    floats = {name: entry for name, entry in json.loads(data[8:start]).items() if entry.get("dtype") == "F32"}
    cut = {name: data[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]] for name, entry in floats.items()}
    return {name: torch.frombuffer(cut[name], dtype=torch.float32).view(entry["shape"]).clone() for name, entry in floats.items()}


def minilm(classes: Tensor, path: str) -> Call:
    weights, ids, mask = read_safetensors(path), classes.long(), (classes >= 0)[:, None, None]

    def linear(x: Tensor, name: str) -> Tensor:
        return F.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def norm(x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"], 1e-12)

    def forward() -> Tensor:
        words, types, positions = (weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "token_type", "position"))
        x = norm(F.embedding(ids, words) + types[0] + positions[: ids.shape[1]], "embeddings")
        for layer in (f"encoder.layer.{index}" for index in range(6)):
            heads = (linear(x, f"{layer}.attention.self.{name}").unflatten(-1, (12, -1)).transpose(1, 2) for name in ("query", "key", "value"))
            attended = F.scaled_dot_product_attention(*heads, mask).transpose(1, 2).flatten(2)
            x = norm(linear(attended, f"{layer}.attention.output.dense") + x, f"{layer}.attention.output")
            x = norm(linear(F.gelu(linear(x, f"{layer}.intermediate.dense")), f"{layer}.output.dense") + x, f"{layer}.output")
        return x

    return forward


def prepare(operation: str, inputs: list[Tensor], steps: int, model: str) -> Call | None:
    if operation == "minilm":
        return minilm(inputs[0], model)
    if operation == "adam":
        return adam(*inputs)
    a, b = inputs[0], inputs[-1]
    if operation == "eigh":
        a = a + a.mT
    if operation == "inv":
        a = a + 5 * torch.eye(a.shape[-1])
    calls: dict[str, Call] = {
        "matmul": lambda: a @ b,
        "matmulTransposed": lambda: a @ b.T,
        "gelu": lambda: gelu(a),
        "add": lambda: a + b,
        "sum": lambda: a.sum(),
        "sumDim0": lambda: a.sum(0),
        "softmax": lambda: a.softmax(-1),
        "layerNorm": lambda: F.layer_norm(a, b.shape, inputs[1], b),
        "conv2d": lambda: F.conv2d(a, b, padding=1),
        "fft": lambda: torch.view_as_real(torch.fft.fft(torch.view_as_complex(a))),
        "svd": lambda: torch.linalg.svd(a).S,
        "eigh": lambda: torch.linalg.eigh(a).eigenvalues,
        "inv": lambda: torch.linalg.inv(a),
        "sort": lambda: a.sort().values,
        "addChain": lambda: add_chain(a, b, steps),
    }
    return calls.get(operation)


def main() -> None:
    call: Call | None = None
    training = False
    for request in requests():
        reply: bool | float | None = None
        if request["method"] == "prepare":
            training = request["operation"] == "adam"
        # Inference mode skips autograd's bookkeeping, a good part of a tiny operation's cost.
        with torch.inference_mode(not training):
            if request["method"] == "prepare":
                inputs = [load(**spec) for spec in request["inputs"]]
                call = prepare(request["operation"], inputs, request["steps"], request["model"])
                reply = call is not None
            elif call is None:
                raise RuntimeError("no row is prepared")
            elif request["method"] == "time":
                reply = milliseconds(call, request["calls"])
            else:
                call().detach().numpy().tofile(request["path"])
        respond(reply)


if __name__ == "__main__":
    main()
