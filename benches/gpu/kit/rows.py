"""What is compared: each row's inputs, its target, and the operation in PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

Call = Callable[[], Tensor]


@dataclass
class Row:
    name: str
    operation: str
    inputs: Callable[[], list[Tensor]]
    # The least speed, if it has one, as a multiple of that of `against`: "copy", "PyTorch" or "our float32".
    target: float | None = None
    against: str = "PyTorch"
    # Against a copy: the arrays of an input's size that it reads and writes, where a copy has two.
    arrays: int = 2
    # Relative to the largest element of the result.
    tolerance: float = 1e-4


def rows(small: bool) -> list[Row]:
    # An array of 256 MiB is far larger than any GPU's cache.
    side, cube = (512, 256) if small else (8192, 4096)

    def squares(count: int, size: int = side) -> Callable[[], list[Tensor]]:
        return lambda: [torch.rand(size, size) * 4 - 1.5 for _ in range(count)]

    def plain(name: str, operation: str, *shapes: tuple[int, ...]) -> Row:
        """A row with no target."""
        shapes = [tuple(size // 16 if small and size >= 1024 else size for size in shape) for shape in shapes]
        sizes = " and ".join("×".join(map(str, shape)) for shape in shapes[:2])
        return Row(f"{name}, {sizes}", operation, lambda: [torch.randn(shape) for shape in shapes])

    def network() -> list[Tensor]:
        parameters = [torch.randn(shape) * 0.05 for shape in [(256, 784), (256,), (10, 256), (10,)]]
        return [torch.randn(128, 784), torch.randint(10, (128,)).float(), *parameters]

    return [
        Row(f"add, {side}²", "add", squares(2), 0.85, "copy", arrays=3),
        Row(f"relu, {side}²", "relu", squares(1), 0.85, "copy"),
        Row(f"sum, {side}²", "sum", squares(1), 0.85, "copy", arrays=1),
        Row(f"sum of each row, {side}²", "sum_rows", squares(1), 0.85, "copy", arrays=1),
        Row(f"sum of each column, {side}²", "sum_columns", squares(1), 0.85, "copy", arrays=1),
        Row(f"gelu as nine operations, {side}²", "gelu", squares(1), 2, "PyTorch"),
        Row("Adam step, MLP 784-256-10, batch 128", "adam", network, 2, "PyTorch"),
        Row(f"float32 matmul {cube}³", "matmul", squares(2, cube), 0.7, "PyTorch"),
        Row(f"float16 matmul {cube}³", "matmul_half", squares(2, cube), 3, "our float32", tolerance=2e-3),
        plain("matmul", "matmul", (1024, 1024), (1024, 1024)),
        plain("matmul", "matmul", (3001, 1999), (1999, 2503)),
        plain("linear", "linear", (4096, 768), (3072, 768)),
        plain("linear", "linear", (1, 8192), (8192, 8192)),
        plain("matmul", "matmul", (1, 8192), (8192, 8192)),
        plain("conv2d", "conv2d", (1 if small else 32, 64, 56, 56), (64, 64, 3, 3)),
        plain("attention", "attention", *[(4, 12, 1024, 64)] * 3),
        plain("softmax", "softmax", (8192, 4096)),
        plain("softmax", "softmax", (262144, 128)),
        plain("layer norm", "layer_norm", (32768, 768), (768,), (768,)),
        plain("add", "add", (8192, 8192), (8192,)),
        plain("transposed copy", "transpose", (8192, 8192)),
        plain("cast to float16", "half", (8192, 8192)),
        plain("argmax of each row", "argmax", (8192, 8192)),
        plain("cumsum of each row", "cumsum", (8192, 4096)),
        plain("sort", "sort", (4194304,)),
        plain("fft", "fft", (8192, 1024, 2)),
    ]


def gelu(x: Tensor) -> Tensor:
    return (torch.tanh((x * x * x * 0.044715 + x) * 0.79788456) + 1) * x * 0.5


def adam(x: Tensor, classes: Tensor, *parameters: Tensor) -> Call:
    w1, b1, w2, b2 = [parameter.requires_grad_() for parameter in parameters]
    labels, optimizer = classes.long(), torch.optim.Adam(parameters, fused=True)

    def step() -> Tensor:
        optimizer.zero_grad()
        loss = F.cross_entropy(F.linear(F.linear(x, w1, b1).relu(), w2, b2), labels)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def in_pytorch(operation: str, inputs: list[Tensor]) -> Call:
    if operation == "adam":
        return adam(*inputs)
    a, b = inputs[0], inputs[-1]
    if operation == "matmul_half":
        a, b = a.half(), b.half()
    if operation == "copy":
        b = torch.empty_like(a)
    return {
        "copy": lambda: b.copy_(a),
        "add": lambda: a + b,
        "relu": a.relu,
        "sum": a.sum,
        "sum_rows": lambda: a.sum(1),
        "sum_columns": lambda: a.sum(0),
        "gelu": lambda: gelu(a),
        "matmul": lambda: a @ b,
        "matmul_half": lambda: a @ b,
        "linear": lambda: F.linear(a, b),
        "conv2d": lambda: F.conv2d(a, b, padding=1),
        "attention": lambda: F.scaled_dot_product_attention(*inputs),
        "softmax": lambda: a.softmax(-1),
        "layer_norm": lambda: F.layer_norm(a, b.shape, inputs[1], b),
        "transpose": lambda: a.t().contiguous(),
        "half": a.half,
        "argmax": lambda: a.argmax(1),
        "cumsum": lambda: a.cumsum(1),
        "sort": lambda: a.sort().values,
        "fft": lambda: torch.view_as_real(torch.fft.fft(torch.view_as_complex(a))),
    }[operation]
