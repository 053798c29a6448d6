#!/usr/bin/env python3
"""Time PyTorch's pooling, normalisation, softmax and the rest, for `warpbook bench primitives`.

    scripts/pytorch_primitives.py --output times.csv --dtype fp16
    ./warpbook bench primitives --dtype fp16 --peer-times times.csv

The method is the benchmark's own (docs/bench-primitives.md). Where PyTorch has several ways to
compute a row, the fastest is kept.
"""

import argparse
import csv
import gc
import math
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from primitive_rows.table import Row, rows_in
from primitive_rows.ways import Operands, Ways
from pytorch_times import FEWEST_SETS, TYPES, replay_microseconds, write_rows

DTYPES = ("fp32", "fp16", "bf16")
SLACK = 10  # on the bounds. The reference does not round what a forward pass saves; PyTorch does


def measure(row: Row, dtype: str, layout: str) -> tuple[float, float, str]:
    """The time in microseconds of the fastest way that is right, its error, and its name."""
    import torch

    def ways(seed: int, exact: bool = False) -> Ways:
        torch.manual_seed(seed)
        return row.ways(Operands(torch, "cuda", getattr(torch, TYPES[dtype][0]), layout, exact))

    expected = next(iter(ways(0, exact=True).values()))()
    sets = [ways(seed) for seed in range(FEWEST_SETS)]  # each is over 100 MB
    best = (math.inf, math.nan, "")
    for way in sets[0]:
        microseconds, result = replay_microseconds([each[way] for each in sets])
        error = float((result - expected).norm() / expected.norm())
        if error <= SLACK * TYPES[dtype][1]:
            best = min(best, (microseconds, error, way))
        else:
            print(f"{row.name}: '{way}' is left out: its error is {error:.1e}", file=sys.stderr)
    if math.isinf(best[0]):
        raise RuntimeError("no way was right")
    return best


def time_rows(rows: list[tuple[str, Row, str]]) -> list[dict[str, object]]:
    import torch

    if not torch.cuda.is_available():
        raise ValueError("PyTorch finds no GPU")
    gc.freeze()  # a capture may start with a collection, which need not walk all of torch
    source = {"device": torch.cuda.get_device_name(), "peer": f"PyTorch {torch.__version__}"}

    times: list[dict[str, object]] = []
    for dtype, row, layout in rows:
        what = f"{row.name} {dtype} {layout}"
        try:
            microseconds, error, way = measure(row, dtype, layout)
        except RuntimeError as failure:
            print(f"{what}: left out: {failure}", file=sys.stderr)
            continue
        print(f"{what}: {microseconds:.1f} us by {way}, error {error:.1e}", file=sys.stderr)
        problem = {"name": row.name, "layout": layout, "shape": row.shape, "dtype": dtype}
        result = {"way": way, "us": f"{microseconds:.2f}", "error": f"{error:.1e}"}
        times.append({**source, **problem, **result})
    if not times:
        raise ValueError("no row was timed")
    return times


def chosen_rows(dtypes: list[str], patterns: list[str]) -> list[tuple[str, Row, str]]:
    rows = [(dtype, row, layout) for dtype in dtypes for row, layout in rows_in(dtype)]
    for pattern in patterns:
        if not any(fnmatchcase(row.name, pattern) for _, row, _ in rows):
            raise ValueError(f"--only '{pattern}' fits no row; --list names them")
    return [each for each in rows if any(fnmatchcase(each[1].name, one) for one in patterns)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--output", "-o", type=Path, help="the CSV file to write")
    action.add_argument("--list", action="store_true", help="print the rows, and time nothing")
    parser.add_argument("--dtype", action="append", choices=DTYPES, help="repeatable; default fp32")
    parser.add_argument(
        "--only", action="append", metavar="NAME", help="as in 'relu.*'; repeatable"
    )
    options = parser.parse_args()
    if options.output and not options.output.parent.is_dir():
        parser.error(f"there is no folder {options.output.parent}")

    try:
        rows = chosen_rows(options.dtype or ["fp32"], options.only or ["*"])
        if options.list:
            for dtype, row, layout in rows:
                print(f"{row.name},{layout},{row.shape},{dtype}")
        else:
            write_rows(options.output, time_rows(rows))
    except (ImportError, OSError, ValueError, csv.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
