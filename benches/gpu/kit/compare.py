"""Times each row in tenrec and in PyTorch by turns, checks that they agree, and judges the row's target."""

import json
import math
import statistics
import subprocess
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from rows import Call, Row, in_pytorch, rows

ROUNDS = 11
SAMPLE_SECONDS = 0.05

# Gives the seconds that so many calls take.
Timer = Callable[[int], float]


class Server:
    """The program of server.rs, which holds calls by their index."""

    def __init__(self, process: subprocess.Popen, scratch: Path) -> None:
        self.process, self.scratch = process, scratch
        self.adapter = self.reply()

    def reply(self) -> Any:
        line = self.process.stdout.readline()
        if not line:
            raise SystemExit("tenrec's program stopped. Its error is above.")
        return json.loads(line)

    def ask(self, method: str, index: int, argument: object) -> Any:
        print(json.dumps([method, index, argument]), file=self.process.stdin, flush=True)
        return self.reply()

    def prepare(self, index: int, operation: str, inputs: list[torch.Tensor]) -> Timer:
        files = [(str(self.scratch / f"{operation}-{n}"), x.shape) for n, x in enumerate(inputs)]
        for (path, _), x in zip(files, inputs):
            torch.from_file(path, shared=True, size=x.numel(), dtype=x.dtype).copy_(x.flatten())
        self.ask("prepare", index, [operation, files])
        for path, _ in files:
            Path(path).unlink()
        return partial(self.ask, "time", index)

    def read(self, index: int) -> torch.Tensor:
        path = self.scratch / "result"
        shape = self.ask("read", index, str(path))
        return torch.frombuffer(bytearray(path.read_bytes()), dtype=torch.float32).reshape(shape)


def time_pytorch(call: Call, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def medians(timers: dict[str, Timer]) -> dict[str, float]:
    """The seconds for one call. Each round starts one timer later, so that a slow spell falls on all alike."""
    counts, samples = dict.fromkeys(timers, 1), {name: [] for name in timers}
    for name, timer in timers.items():
        for _ in range(4):
            counts[name] = math.ceil(counts[name] * SAMPLE_SECONDS / timer(counts[name]))
    names = list(timers)
    for first in range(ROUNDS):
        for name in names[first % len(names) :] + names[: first % len(names)]:
            samples[name].append(timers[name](counts[name]) / counts[name])
    return {name: statistics.median(times) for name, times in samples.items()}


def measure(row: Row, server: Server, device: str) -> tuple[dict[str, float], float]:
    """The medians, and how far tenrec's result is from PyTorch's."""
    inputs = row.inputs()
    timers = {"tenrec": server.prepare(0, row.operation, inputs)}
    if row.against == "our float32":
        timers[row.against] = server.prepare(1, "matmul", inputs)
    inputs = [x.to(device) for x in inputs]
    call = in_pytorch(row.operation, inputs)
    timers["PyTorch"] = partial(time_pytorch, call)
    if row.against == "copy":
        timers[row.against] = partial(time_pytorch, in_pytorch("copy", inputs))
    # A third loss depends on two updates, so this checks an optimiser too.
    for timer in timers.values():
        timer(2)
    actual, expected = server.read(0), call().float().cpu()
    error = ((actual - expected).abs().max() / expected.abs().max()).item()
    return medians(timers), error if actual.shape == expected.shape else math.inf


def doubts(adapter: dict[str, Any], device: str, small: bool) -> list[str]:
    """The reasons why the times could not be taken as a GPU's."""
    reasons = {
        "tenrec's adapter is SOFTWARE, not a GPU": adapter["software"],
        "tenrec is a development build": not adapter["optimised"],
        "PyTorch is on the CPU": device == "cpu",
        "the sizes are small": small,
    }
    return [reason for reason, holds in reasons.items() if holds]


def verdict(row: Row, speed: float, error: float, judged: bool) -> str:
    if not error <= row.tolerance:
        return "WRONG"
    if row.target is None:
        return ""
    return "not judged" if not judged else "met" if speed >= row.target else "MISSED"


def report(server: Server, options: Namespace) -> bool:
    small = options.small
    adapter, device = server.adapter, "cuda" if torch.cuda.is_available() else "cpu"
    print(f"tenrec: {adapter['name']}, with {', '.join(adapter['features']) or 'no optional features'}")
    print(f"PyTorch {torch.__version__}: {torch.cuda.get_device_name() if device == 'cuda' else 'CPU'}")
    reasons = doubts(adapter, device, small)
    if reasons:
        print(f"NO TARGET IS JUDGED, and these times say nothing about a GPU: {'; '.join(reasons)}.")
    if not small and (adapter["software"] or device == "cpu"):
        print("The comparison needs a GPU for both libraries. --small tries it without.")
        return False

    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    print("\n| Median | tenrec | PyTorch | Error | Speed | Target | Verdict |\n|" + " --- |" * 7, flush=True)
    all_agree = True
    for row in rows(small):
        if options.filters and not any(part in row.name for part in options.filters):
            continue
        times, error = measure(row, server, device)
        speed, against = times[row.against] / times["tenrec"] * row.arrays / 2, row.against
        if against == "copy":
            against = f"a copy of {times['copy'] * 1e3:.3f} ms, by the byte"
        cells = [row.name, *[f"{times[name] * 1e3:.3f} ms" for name in ["tenrec", "PyTorch"]], f"{error:.0e}"]
        cells += [f"{speed:.2f}× {against}", f"{row.target}×" if row.target else ""]
        print(f"| {' | '.join(cells)} | {verdict(row, speed, error, not reasons)} |", flush=True)
        if options.kernels:
            kernels = server.ask("kernels", 0, None)
            print(", ".join(f"{name} {seconds * 1e6:.0f} µs" if seconds else name for name, seconds in kernels))
        all_agree &= error <= row.tolerance
    return all_agree


def compare(program: str, env: dict[str, str], scratch: Path, options: Namespace) -> bool:
    """Prints the table. False if it could not be made, or the libraries disagree."""
    with subprocess.Popen([program], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        return report(Server(process, scratch), options)
