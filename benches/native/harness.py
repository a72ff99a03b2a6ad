"""What the Python programs share: the protocol of child.ts, loading and timing."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor


def requests() -> Iterator[dict[str, Any]]:
    return map(json.loads, sys.stdin)


def respond(reply: object) -> None:
    print(json.dumps(reply), flush=True)


def load(path: str, shape: list[int]) -> Tensor:
    # Copied into PyTorch's own memory, which is aligned for its vector kernels.
    return torch.tensor(np.fromfile(path, np.float32).reshape(shape))


def milliseconds(call: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) * 1000
