#!/usr/bin/env python3
"""Time PyTorch's attention and recurrent networks, for `warpbook bench attention` and `bench lstm`.

    scripts/pytorch_sequences.py --output times.csv
    ./warpbook bench attention --peer-times times.csv
    ./warpbook bench lstm --peer-times times.csv

The method is the benchmark's own (docs/bench-sequences.md). In fp32, TF32 is off.
"""

import argparse
import copy
import csv
import gc
import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pytorch_times import (
    CYCLED_BYTES,
    FEWEST_SETS,
    MOST_SETS,
    TYPES,
    Tensor,
    replay_microseconds,
    write_rows,
)

SLACK = 10  # on a convolution's bounds. That is more than ours get, so a doubt favours the peer
BACK_ENDS = {"flash": "FLASH_ATTENTION", "cudnn": "CUDNN_ATTENTION"}
MODULES = {"lstm": "LSTM", "gru": "GRU", "rnn_tanh": "RNN"}


@dataclass(frozen=True)
class Trial:
    """A call on one set of tensors, and the relative error of what it returns."""

    call: Callable[[], list[Tensor]]
    error_of: Callable[[list[Tensor]], float]
    nbytes: int


def error_between(result: Tensor, expected: Tensor) -> float:
    return float((result.double() - expected).norm() / expected.norm())


@dataclass(frozen=True)
class Attention:
    batch: int = 4
    heads: int = 16
    tokens: int = 4096
    head_size: int = 128
    causal: bool = False
    backward: bool = False

    @property
    def shape(self) -> str:
        sizes = f"{self.batch}x{self.heads}x{self.tokens}x{self.head_size}"
        return sizes + " causal" * self.causal + " backward" * self.backward

    @property
    def ways(self) -> list[str]:
        return list(BACK_ENDS)

    def trial(self, way: str, dtype: str, device: str) -> Trial:
        import torch
        from torch.nn.attention import SDPBackend, sdpa_kernel

        def attend(back_end: str, inputs: list[Tensor]) -> Tensor:
            with sdpa_kernel(getattr(SDPBackend, back_end)):
                return torch.nn.functional.scaled_dot_product_attention(
                    *inputs, is_causal=self.causal
                )

        sizes = (self.batch, self.heads, self.tokens, self.head_size)
        *inputs, grad = (
            torch.randn(sizes, device=device, dtype=getattr(torch, dtype)) for _ in range(4)
        )

        def error_of(results: list[Tensor]) -> float:
            """Of the last head."""
            with torch.enable_grad():
                exact = [tensor[-1:, -1:].detach().double().requires_grad_() for tensor in inputs]
                expected = [attend("MATH", exact)]
                if self.backward:
                    expected = torch.autograd.grad(expected, exact, grad[-1:, -1:].double())
            pairs = zip(results, expected, strict=True)
            return max(error_between(result[-1:, -1:], right) for result, right in pairs)

        if not self.backward:
            return Trial(lambda: [attend(BACK_ENDS[way], inputs)], error_of, 4 * grad.nbytes)
        with torch.enable_grad():
            output = attend(BACK_ENDS[way], [tensor.requires_grad_() for tensor in inputs])
        # Autograd would run this node on the forward pass's stream, which is not being captured.
        return Trial(lambda: list(output.grad_fn(grad)[:3]), error_of, 8 * grad.nbytes)


@dataclass(frozen=True)
class Recurrent:
    cell: str = "lstm"
    steps: int = 256
    batch: int = 32
    hidden: int = 512
    layers: int = 1
    both_ways: bool = False

    @property
    def shape(self) -> str:
        sizes = f"{self.cell} {self.steps}x{self.batch}x{self.hidden}"
        return sizes + f" {self.layers} layers" * (self.layers > 1) + " both ways" * self.both_ways

    @property
    def ways(self) -> list[str]:
        return [f"nn.{MODULES[self.cell]}"]

    def trial(self, way: str, dtype: str, device: str) -> Trial:
        import torch

        form = {"device": device, "dtype": getattr(torch, dtype)}
        make = getattr(torch.nn, way.removeprefix("nn."))
        module = make(self.hidden, self.hidden, self.layers, bidirectional=self.both_ways, **form)
        module.eval().flatten_parameters()
        directions = 2 if self.both_ways else 1
        x = torch.randn(self.steps, self.batch, self.hidden, **form)
        zeros = torch.zeros(self.layers * directions, self.batch, self.hidden, **form)
        first = (zeros, zeros) if self.cell == "lstm" else zeros  # or each call would make them

        def error_of(results: list[Tensor]) -> float:
            """Of the last item."""
            expected, _ = copy.deepcopy(module).double()(x[:, -1:].double())
            return error_between(results[0][:, -1:], expected)

        nbytes = (1 + directions) * x.nbytes + sum(each.nbytes for each in module.parameters())
        return Trial(lambda: [module(x, first)[0]], error_of, nbytes)


Problem = Attention | Recurrent
TABLES: dict[str, list[Problem]] = {  # as in cli/bench/sequences/
    "attention": [
        Attention(),
        Attention(causal=True),
        Attention(head_size=64),
        Attention(head_size=32),
        Attention(tokens=1024),
        Attention(tokens=3001),
        Attention(backward=True),
        Attention(causal=True, backward=True),
        Attention(batch=1, tokens=1024, head_size=64),
    ],
    "lstm": [
        Recurrent(),
        Recurrent("gru"),
        Recurrent("rnn_tanh"),
        Recurrent(batch=1),
        Recurrent(batch=128),
        Recurrent(hidden=256),
        Recurrent(hidden=1024),
        Recurrent(layers=2, both_ways=True),
    ],
}


def measure(problem: Problem, way: str, dtype: str) -> tuple[float, float]:
    """The time of a call in microseconds, and its error. Raises RuntimeError if it is wrong."""
    import torch

    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = dtype == "tf32"
    storage, bound = TYPES[dtype]
    with torch.no_grad():
        first = problem.trial(way, storage, "cuda")
        count = min(max(math.ceil(CYCLED_BYTES / first.nbytes), FEWEST_SETS), MOST_SETS)
        trials = [first] + [problem.trial(way, storage, "cuda") for _ in range(count - 1)]
        microseconds, results = replay_microseconds([trial.call for trial in trials])
        finite = all(result.isfinite().all() for result in results)
        error = first.error_of(results) if finite else math.inf
    if not error <= SLACK * bound:
        raise RuntimeError(f"it took {microseconds:.1f} us, but its error is {error:.1e}")
    return microseconds, error


def time_problems(problems: list[Problem], dtypes: list[str]) -> list[dict[str, object]]:
    import torch

    if not torch.cuda.is_available():
        raise ValueError("PyTorch finds no GPU")
    gc.freeze()  # a capture may start with a collection, which need not walk all of torch
    torch.manual_seed(1)
    source = {"device": torch.cuda.get_device_name(), "peer": f"PyTorch {torch.__version__}"}

    rows: list[dict[str, object]] = []
    for dtype, problem in itertools.product(dtypes, problems):
        for way in problem.ways:
            what = f"{problem.shape} {dtype} by {way}"
            try:
                microseconds, error = measure(problem, way, dtype)
            except (RuntimeError, TypeError) as failure:
                print(f"{what}: left out: {failure}", file=sys.stderr)
                continue
            print(f"{what}: {microseconds:.1f} us, error {error:.1e}", file=sys.stderr)
            result = {"way": way, "us": f"{microseconds:.2f}", "error": f"{error:.1e}"}
            rows.append({**source, "shape": problem.shape, "dtype": dtype, **result})
    if not rows:
        raise ValueError("nothing was timed")
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--table", action="append", choices=TABLES, help="repeatable; default both")
    parser.add_argument("--dtype", action="append", choices=TYPES, help="repeatable; default fp16")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--list", action="store_true", help="print the shapes, and time nothing")
    action.add_argument("--output", "-o", type=Path, help="the CSV file to write")
    options = parser.parse_args()
    problems = [problem for table in options.table or TABLES for problem in TABLES[table]]
    if options.list:
        print(*(problem.shape for problem in problems), sep="\n")
        return 0
    if not options.output.parent.is_dir():
        parser.error(f"there is no folder {options.output.parent}")

    try:
        write_rows(options.output, time_problems(problems, options.dtype or ["fp16"]))
    except (ImportError, OSError, ValueError, csv.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
