"""PyTorch's side of the benchmark: answers the requests of host.ts, one line of JSON each."""

from collections.abc import Callable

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


def prepare(operation: str, inputs: list[Tensor], steps: int) -> Call | None:
    if operation == "adam":
        return adam(*inputs)
    a, b = inputs[0], inputs[-1]
    calls: dict[str, Call] = {
        "matmul": lambda: a @ b,
        "matmulTransposed": lambda: a @ b.T,
        "gelu": lambda: gelu(a),
        "add": lambda: a + b,
        "sum": lambda: a.sum(),
        "sumDim0": lambda: a.sum(0),
        "softmax": lambda: a.softmax(-1),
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
                call = prepare(request["operation"], inputs, request["steps"])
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
