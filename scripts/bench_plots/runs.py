"""Reads the output of `warpbook bench --json`."""

import json
import math
import statistics
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class LeftOut:
    """One of the peer's that was faster, but missed the error bound."""

    name: str
    us: float
    why: str


@dataclass(frozen=True)
class Row:
    name: str
    count: int
    kernel: str
    us: float
    peer: str
    peer_us: float
    floor_us: float
    left_out: LeftOut | None

    @property
    def ratio(self) -> float:
        return self.peer_us / self.us


@dataclass(frozen=True)
class Comparison:
    """One algorithm against cuDNN's of the same kind."""

    algo: str
    compared: int
    geometric_mean_ratio: float
    larger_errors: int


@dataclass(frozen=True)
class Run:
    table: str
    pass_name: str
    options: list[str]  # what it was held to, such as "batch 1"
    dtype: str
    device: str
    rows: list[Row]
    heuristic_total_us: float | None
    comparisons: list[Comparison]

    @property
    def name(self) -> str:
        name = self.table if self.pass_name == "forward" else f"{self.table} {self.pass_name}"
        return f"{name} ({', '.join(self.options)})" if self.options else name

    @property
    def total_us(self) -> float:
        return sum(row.count * row.us for row in self.rows)

    @property
    def peer_total_us(self) -> float:
        return sum(row.count * row.peer_us for row in self.rows)

    @property
    def ratio(self) -> float:
        return self.peer_total_us / self.total_us

    @property
    def ratio_at_any_error(self) -> float:
        """Had the peers that were left out counted."""
        times = (
            row.count * (row.left_out.us if row.left_out else row.peer_us) for row in self.rows
        )
        return sum(times) / self.total_us

    @property
    def geometric_mean(self) -> float:
        return geometric_mean(self.rows)

    @property
    def families(self) -> dict[str, list[Row]]:
        """A layer's family is its name up to the first dot."""
        families: dict[str, list[Row]] = {}
        for row in self.rows:
            families.setdefault(row.name.partition(".")[0], []).append(row)
        return families


def geometric_mean(rows: list[Row]) -> float:
    return statistics.geometric_mean(row.ratio for row in rows)


def options_of(run: dict[str, Any]) -> list[str]:
    """Older files lack these keys."""
    wordings = {"batch": "batch {}", "layout": "{}", "main_loop": "{} loop"}
    options = [wording.format(run[key]) for key, wording in wordings.items() if run.get(key)]
    for key, word in (("only", "only"), ("skip", "without")):
        if run.get(key):
            options.append(f"{word} {' and '.join(run[key])}")
    return options


def row_from(row: dict[str, Any]) -> Row:
    if row.get("failures"):
        raise ValueError(f"{row['name']} had a wrong result")
    for key in ("us", "peer_us", "floor_us"):
        if not isinstance(row[key], int | float) or not 0 < row[key] < math.inf:
            raise ValueError(f"{row['name']} has no {key}")
    kernel = f"{row['algo']} {row['kernel']}, {row['layout']}"
    peer = f"{row['peer']}, {row['peer_layout']}"
    left_out = None
    if miss := row.get("peer_left_out"):
        name = f"{miss['algo']} {miss['name']}".strip()
        left_out = LeftOut(f"{name}, {miss['layout']}", float(miss["us"]), miss["fault"])
    return Row(
        row["name"],
        row["count"],
        kernel,
        row["us"],
        peer,
        row["peer_us"],
        row["floor_us"],
        left_out,
    )


def read_run(path: Path) -> Run:
    try:
        run = json.loads(path.read_bytes())
        if run["simulated"]:
            raise ValueError("its times are the CPU back end's, which say nothing of a GPU")
        rows = [row_from(row) for row in run["rows"] if row["in_total"]]
        if not rows:
            raise ValueError("it has no layers")
        heuristic = run.get("auto_total_us", run.get("heuristic_total_us"))
        comparisons = [
            Comparison(*(entry[field.name] for field in fields(Comparison)))
            for entry in run.get("algorithms", [])
            if entry["compared"]
        ]
        what = run["table"], run.get("pass", "forward"), options_of(run), run["dtype"]
        return Run(*what, run["device"], rows, heuristic, comparisons)
    except (AttributeError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise ValueError(f"{path} is not the output of warpbook bench --json ({error})") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def format_ratio(ratio: float) -> str:
    """Never rounds a loss up to 1.00."""
    return f"{min(ratio, 0.99) if ratio < 1 else ratio:.2f}×"
