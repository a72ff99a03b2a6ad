"""PyTorch's side of the benchmark: answers the requests of host.ts, one line of JSON each.

With the argument `onednn` it only multiplies matrices, as oneDNN's linear layer with its weight packed beforehand.
"""

import sys
from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

import models
from harness import load, milliseconds, requests, respond

Call = Callable[[], Tensor]
Layers = Iterator[tuple[Tensor, Tensor]]


def gelu(x: Tensor) -> Tensor:
    return (torch.tanh((x * x * x * 0.044715 + x) * 0.79788456) + 1) * x * 0.5


def add_chain(x: Tensor, b: Tensor, steps: int) -> Tensor:
    for _ in range(steps):
        x = x + b
    return x


def mlp(x: Tensor, layers: Layers) -> Tensor:
    return F.linear(F.linear(x, *next(layers)).relu(), *next(layers))


def cnn(x: Tensor, layers: Layers) -> Tensor:
    for _ in range(2):
        x = F.max_pool2d(F.conv2d(x, *next(layers), padding=1).relu(), 2)
    return F.linear(x.flatten(1), *next(layers))


def block(x: Tensor, layers: Layers) -> Tensor:
    normal = models.norm(x, *next(layers))
    heads = [models.split_heads(F.linear(normal, *next(layers)), 4) for _ in range(3)]
    x = x + F.linear(models.attend(*heads), *next(layers))
    hidden = F.gelu(F.linear(models.norm(x, *next(layers)), *next(layers)), approximate="tanh")
    return (x + F.linear(hidden, *next(layers))).flatten(0, 1)


NETWORKS = {"mlp": mlp, "cnn": cnn, "block": block}


def channels_last(x: Tensor) -> Tensor:
    """The layout in which PyTorch's networks of convolutions are quickest."""
    return x.clone(memory_format=torch.channels_last) if x.ndim == 4 else x


def train(network: Callable[[Tensor, Layers], Tensor], x: Tensor, classes: Tensor, *initial: Tensor) -> Call:
    x, labels = channels_last(x), classes.long()
    parameters = [channels_last(value).requires_grad_() for value in initial]
    optimizer = torch.optim.Adam(parameters, lr=1e-3, fused=True)

    def step() -> Tensor:
        optimizer.zero_grad()
        loss = F.cross_entropy(network(x, zip(parameters[::2], parameters[1::2])), labels)
        loss.backward()
        optimizer.step()
        return loss

    return step


def infer(operation: str, inputs: list[Tensor], path: str) -> Call | None:
    weights = models.read_weights(path)
    if operation == "minilm":
        inputs = [inputs[0].long()]
    elif operation == "gpt2":
        inputs = [torch.tensor([[100]]), *inputs]
    elif operation == "resnet":
        inputs, weights = [channels_last(inputs[0])], {name: channels_last(value) for name, value in weights.items()}
    else:
        return None
    return lambda: getattr(models, operation)(weights, *inputs)


def onednn(operation: str, inputs: list[Tensor], *_: object) -> Call | None:
    if operation != "matmul":
        return None
    a, b = inputs
    weight = torch.ops.mkldnn._reorder_linear_weight(b.T.contiguous(), len(a))
    return lambda: torch.ops.mkldnn._linear_pointwise(a, weight, None, "none", [], "")


def pytorch(operation: str, inputs: list[Tensor], steps: int, model: str | None) -> Call | None:
    if model:
        return infer(operation, inputs, model)
    if operation in NETWORKS:
        return train(NETWORKS[operation], *inputs)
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
        "sumTransposed": lambda: a.T.sum(1),
        # By default it would first convert the whole input to int64.
        "sumIntegers": lambda: a.sum(1, dtype=torch.int32),
        "maxHalves": lambda: a.amax(1),
        "castTransposed": lambda: a.T.int(),
        "castIntegers": lambda: a.float(),
        "castHalves": lambda: a.float(),
        "copyTransposed": lambda: a.T.contiguous(),
        "catIntegers": lambda: torch.cat([a, b], 1),
        "copyHalves": lambda: a.T.contiguous(),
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
    prepare = onednn if sys.argv[1] == "onednn" else pytorch
    call: Call | None = None
    training = False
    for request in requests():
        reply: bool | float | None = None
        if request["method"] == "prepare":
            training = request["operation"] in NETWORKS
        # Inference mode skips autograd's bookkeeping, a good part of a tiny operation's cost.
        with torch.inference_mode(not training):
            if request["method"] == "prepare":
                inputs = [load(spec["path"], spec["shape"]).to(getattr(torch, spec["dtype"])) for spec in request["inputs"]]
                call = prepare(request["operation"], inputs, request["steps"], request["model"])
                reply = call is not None
            elif call is None:
                raise RuntimeError("no row is prepared")
            elif request["method"] == "time":
                reply = milliseconds(call, request["calls"])
            else:
                call().detach().float().numpy().tofile(request["path"])
        respond(reply)


if __name__ == "__main__":
    main()
