#!/usr/bin/env python3
"""Time PyTorch's conv2d, or its gradients, on tables of layers, for `warpbook bench --peer-times`.

    scripts/pytorch_times.py --output times.csv --dtype fp16 resnet50 vgg16 unet
    scripts/pytorch_times.py --output times.csv --dtype fp16 --pass dgrad --pass wgrad resnet50

The method is the benchmark's own (docs/bench.md). One file serves every table, type and pass in it.
In fp32, TF32 is off.
"""

import argparse
import csv
import io
import itertools
import math
import statistics
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

SHIPPED_TABLES = Path(__file__).resolve().parent.parent / "data" / "layers"
CYCLED_BYTES = 150e6  # three times Hopper's L2, so that no call finds its operands there
FEWEST_SETS, MOST_SETS = 2, 32
REPLAYS = 9
LONGEST_TIMING = 50e3  # µs; calls that are slow enough to reach it, as in fp32, vary little
# For each type: PyTorch's name for its storage, and the error that a peer is allowed.
TYPES = {
    "fp32": ("float32", 1e-5),
    "tf32": ("float32", 1e-3),
    "fp16": ("float16", 5e-4),
    "bf16": ("bfloat16", 4e-3),
}
LAYOUTS = {"nhwc": "channels_last", "nchw": "contiguous_format"}
PASSES = ("forward", "dgrad", "wgrad")

Tensor = Any  # torch is imported late, so that --help and a bad table need none


@dataclass(frozen=True)
class Shape:
    """The fields are the columns of a layer table."""

    n: int
    c: int
    h: int
    w: int
    k: int
    r: int
    s: int
    stride_h: int
    stride_w: int
    pad_h: int
    pad_w: int
    dil_h: int
    dil_w: int
    groups: int

    @property
    def tensors(self) -> list[tuple[int, int, int, int]]:
        """The sizes of x, w and y."""
        p = (self.h + 2 * self.pad_h - self.dil_h * (self.r - 1) - 1) // self.stride_h + 1
        q = (self.w + 2 * self.pad_w - self.dil_w * (self.s - 1) - 1) // self.stride_w + 1
        weights = (self.k, self.c // self.groups, self.r, self.s)
        return [(self.n, self.c, self.h, self.w), weights, (self.n, self.k, p, q)]


SHAPE_COLUMNS = [field.name for field in fields(Shape)]


def read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The rows below the header, with their numbers, however a spreadsheet saved them."""
    data = path.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    text = data.decode(encoding, errors="replace")
    for separator in ",;\t|":
        rows = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator), start=1)
        for _, cells in rows:
            header = [cell.strip().lower().replace(" ", "_") for cell in cells]
            if {"name", *SHAPE_COLUMNS} <= set(header):
                return [
                    (number, dict(zip(header, row, strict=False)))
                    for number, row in rows
                    if "".join(row).strip() and not row[0].lstrip().startswith("#")
                ]
    raise ValueError(f"{path}: it needs a header row with name, {', '.join(SHAPE_COLUMNS)}")


def read_table(table: str) -> list[tuple[str, Shape]]:
    path = Path(table) if Path(table).is_file() else SHIPPED_TABLES / f"{table}.csv"
    if not path.is_file():
        raise ValueError(f"'{table}' is neither a file nor a table in {SHIPPED_TABLES}")
    layers = []
    for number, row in read_rows(path):
        if row.get("name", "").strip().lower() == "total":
            continue
        cells = {column: row.get(column, "").strip() for column in SHAPE_COLUMNS}
        for column, cell in cells.items():
            if not cell.isdecimal():
                place = f"{path}, row {number}, column {column}"
                raise ValueError(f"{place}: '{cell}' is not a whole number in digits alone")
        shape = Shape(*map(int, cells.values()))
        if 0 in (shape.stride_h, shape.stride_w, shape.groups):
            raise ValueError(f"{path}, row {number}: the strides and groups must be at least 1")
        layers.append((row.get("name", "").strip(), shape))
    return layers


def replay_microseconds(calls: list[Callable[[], Tensor]]) -> tuple[float, Tensor]:
    """The median time of a call in a graph of them all, and the first call's output."""
    import torch

    for call in calls[:FEWEST_SETS] * 2:  # PyTorch searches its plans here
        call()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = [call() for call in calls]  # all kept, so that none reuses another's memory

    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times: list[float] = []
    while len(times) < REPLAYS and sum(times) * len(calls) < LONGEST_TIMING:
        graph.replay()  # keeps the GPU busy while the timed replay is enqueued
        start.record()
        graph.replay()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 1e3 / len(calls))
    return statistics.median(times), outputs[0]


def compute(shape: Shape, which: str, x: Tensor, w: Tensor, dy: Tensor) -> Tensor:
    """One pass. It takes no more than the shape and the layout from a tensor that it is to give."""
    import torch

    stride, padding = (shape.stride_h, shape.stride_w), (shape.pad_h, shape.pad_w)
    geometry = (stride, padding, (shape.dil_h, shape.dil_w))
    if which == "forward":
        return torch.conv2d(x, w, None, *geometry, shape.groups)
    wanted = (which == "dgrad", which == "wgrad", False)
    dx, dw, _ = torch.ops.aten.convolution_backward(
        dy, x, w, None, *geometry, False, (0, 0), shape.groups, wanted
    )
    return dx if which == "dgrad" else dw


def relative_error(shape: Shape, which: str, tensors: list[Tensor], result: Tensor) -> float:
    """Against float64: of the last image, or for wgrad, which sums over them all, of the whole."""
    if not result.isfinite().all():
        return math.inf
    x, w, dy = tensors
    if which != "wgrad":
        x, dy, result = x[-1:], dy[-1:], result[-1:]
    expected = compute(shape, which, *(tensor.double().contiguous() for tensor in (x, w, dy)))
    return float((result.double() - expected).norm() / expected.norm())


def measure(shape: Shape, dtype: str, which: str, layout: str) -> tuple[float, float]:
    """The time of a call in microseconds, and its relative error."""
    import torch

    def random(sizes: tuple[int, ...]) -> Tensor:
        values = torch.randn(sizes, device="cuda", dtype=getattr(torch, TYPES[dtype][0]))
        return values.contiguous(memory_format=getattr(torch, LAYOUTS[layout]))

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.benchmark_limit = 0  # every plan, and not only the first ten
    torch.backends.cudnn.allow_tf32 = dtype == "tf32"
    torch.backends.cuda.matmul.allow_tf32 = dtype == "tf32"  # where PyTorch falls back on im2col
    first = [random(sizes) for sizes in shape.tensors]
    set_bytes = sum(tensor.nbytes for tensor in first)
    count = min(max(math.ceil(CYCLED_BYTES / set_bytes), FEWEST_SETS), MOST_SETS)
    sets = [first] + [[random(sizes) for sizes in shape.tensors] for _ in range(count - 1)]
    calls: list[Callable[[], Tensor]] = [partial(compute, shape, which, *each) for each in sets]
    microseconds, result = replay_microseconds(calls)

    torch.backends.cudnn.benchmark = False  # the reference needs no search
    return microseconds, relative_error(shape, which, first, result)


def time_layers(
    layers: list[tuple[str, Shape]], dtypes: list[str], passes: list[str]
) -> list[dict[str, object]]:
    import torch

    if not torch.cuda.is_available():
        raise ValueError("PyTorch finds no GPU")
    torch.manual_seed(1)
    source = {"device": torch.cuda.get_device_name(), "peer": f"PyTorch {torch.__version__}"}

    rows: list[dict[str, object]] = []
    for dtype, which, (name, shape), layout in itertools.product(dtypes, passes, layers, LAYOUTS):
        what = f"{name} {dtype} {which} {layout}"
        try:
            microseconds, error = measure(shape, dtype, which, layout)
        except RuntimeError as failure:
            print(f"{what}: left out: {failure}", file=sys.stderr)
            continue
        bound = TYPES[dtype][1]
        why = "" if error <= bound else f"its error is {error:.1e}, and the bound {bound:.1e}"
        verdict = f"left out: {why}" if why else f"error {error:.1e}"
        print(f"{what}: {microseconds:.1f} us, {verdict}", file=sys.stderr)
        problem = {"name": as_text(name), **asdict(shape), "dtype": dtype, "pass": which}
        result = {"layout": layout, "us": f"{microseconds:.2f}", "error": f"{error:.1e}"}
        rows.append({**source, **problem, **result, "left_out": why})
    if not rows:
        raise ValueError("no layer was timed")
    return rows


def as_text(name: str) -> str:
    """A cell that is not empty, and that no spreadsheet takes for a formula."""
    return name if name[:1].isalnum() else f"'{name}"


def write_rows(path: Path, rows: list[dict[str, object]]) -> None:
    unfinished = path.with_name(path.name + ".part")
    with unfinished.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    unfinished.replace(path)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", metavar="TABLE", help="a CSV file or a shipped name")
    parser.add_argument("--output", "-o", type=Path, required=True, help="the CSV file to write")
    parser.add_argument("--dtype", action="append", choices=TYPES, help="repeatable; default fp32")
    parser.add_argument(
        "--pass", action="append", choices=PASSES, dest="passes", help="repeatable; default forward"
    )
    parser.add_argument("--batch", type=int, help="in place of the tables' own")
    options = parser.parse_args()
    if options.batch is not None and options.batch < 1:
        parser.error("--batch must be at least 1")
    if not options.output.parent.is_dir():
        parser.error(f"there is no folder {options.output.parent}")

    try:
        names = {}  # by shape, so that one which several tables share is timed once
        for table in options.tables:
            for name, shape in read_table(table):
                names[replace(shape, n=options.batch or shape.n)] = name
        layers = [(name, shape) for shape, name in names.items() if shape.n > 0]
        rows = time_layers(layers, options.dtype or ["fp32"], options.passes or ["forward"])
        write_rows(options.output, rows)
    except (ImportError, OSError, ValueError, csv.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
