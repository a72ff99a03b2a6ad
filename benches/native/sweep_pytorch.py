"""PyTorch's side of the sweep: answers the requests of sweep/sweep.ts, one line of JSON each."""

import inspect
import math
import warnings
from collections.abc import Sequence
from functools import cache, partial

import torch
from torch import Tensor

from harness import load, milliseconds, requests, respond
from sweep_operations import Operation, operations


@cache
def load_input(path: str, shape: tuple[int, ...], dtype: str, transposed: bool) -> Tensor:
    x = load(path, list(shape)).to(getattr(torch, dtype))
    return x.mT.contiguous().mT if transposed else x


def digest(x: Tensor, compared: int) -> dict[str, object]:
    # Odd, so that it does not fall on the same few columns.
    step = (x.numel() // compared) | 1
    sample = x.take(torch.arange(0, x.numel(), step)).float().tolist()
    return {
        "shape": x.shape,
        "dtype": str(x.dtype).removeprefix("torch."),
        "sample": [value if math.isfinite(value) else None for value in sample],
    }


def digests(result: Tensor | Sequence[Tensor], compared: int) -> list[dict[str, object]]:
    tensors = [result] if isinstance(result, Tensor) else result
    return [digest(x, math.ceil(compared / len(tensors))) for x in tensors]


@torch.inference_mode()
def main() -> None:
    warnings.filterwarnings("ignore", "torch.searchsorted.*non-contiguous")
    table: dict[str, Operation] = {}
    call: Operation | None = None
    for request in requests():
        if request["method"] == "resize":
            load_input.cache_clear()
            table = operations(request["rows"], request["cols"])
            respond({name: list(inspect.signature(f).parameters) for name, f in table.items()})
        elif request["method"] == "prepare":
            inputs = [load_input(**spec | {"shape": tuple(spec["shape"])}) for spec in request["inputs"]]
            call = partial(table[request["operation"]], *inputs)
            try:
                respond(digests(call(), request["compared"]))
            except RuntimeError as error:
                respond(str(error))
        elif call is None:
            raise RuntimeError("no case is prepared")
        else:
            respond(milliseconds(call, request["calls"]))


if __name__ == "__main__":
    main()
