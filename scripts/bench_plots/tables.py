"""Runs as Markdown tables."""

import html
import re

from .runs import Row, Run, format_ratio, geometric_mean


def as_markdown_text(text: str) -> str:
    escaped = re.sub(r"([\\`*\[\]|~$]|(?<!\w)_+|_+(?!\w))", r"\\\1", " ".join(text.split()))
    return html.escape(escaped, quote=False)


def markdown_table(headings: list[str], rows: list[list[str]], text_columns: set[int]) -> str:
    rule = ["---" if column in text_columns else "--:" for column in range(len(headings))]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [headings, rule, *rows])


def worst_and_losses(rows: list[Row]) -> list[str]:
    ratios = [row.ratio for row in rows]
    return [format_ratio(min(ratios)), f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)}"]


def summary_table(runs: list[Run]) -> str:
    headings = ["Table", "Type", "GPU", "Ours, µs", "Peer, µs", "Ratio", "Geometric mean"]
    headings += ["By heuristic", "Worst layer", "Losses"]
    rows = []
    for run in runs:
        heuristic = run.heuristic_total_us
        rows.append(
            [
                *map(as_markdown_text, (run.name, run.dtype, run.device)),
                f"{run.total_us:,.0f}",
                f"{run.peer_total_us:,.0f}",
                format_ratio(run.ratio),
                format_ratio(run.geometric_mean),
                format_ratio(run.peer_total_us / heuristic) if heuristic else "",
                *worst_and_losses(run.rows),
            ]
        )
    return markdown_table(headings, rows, text_columns={0, 1, 2})


def left_out_table(run: Run) -> str:
    rows = [
        [
            as_markdown_text(row.name),
            f"{miss.us:,.1f}",
            *map(as_markdown_text, (miss.name, miss.why)),
        ]
        for row in run.rows
        if (miss := row.left_out)
    ]
    if not rows:
        return ""
    lead = "These were faster than the peer, but missed the error bound. "
    lead += f"Had they counted, the ratio would be {format_ratio(run.ratio_at_any_error)}."
    headings = ["Layer", "Time, µs", "Left out", "Why"]
    return f"\n{lead}\n\n" + markdown_table(headings, rows, text_columns={0, 2, 3})


def layer_table(run: Run) -> str:
    headings = ["Layer", "Count", "Ours, µs", "Peer, µs", "Ratio", "Over floor", "Kernel", "Peer"]
    rows = [
        [
            as_markdown_text(row.name),
            str(row.count),
            f"{row.us:,.1f}",
            f"{row.peer_us:,.1f}",
            format_ratio(row.ratio) + (" **loses**" if row.ratio < 1 else ""),
            f"{row.us / row.floor_us:.1f}×",
            as_markdown_text(row.kernel),
            as_markdown_text(row.peer),
        ]
        for row in run.rows
    ]
    title = as_markdown_text(f"{run.name}, {run.dtype}, {run.device}")
    table = markdown_table(headings, rows, text_columns={0, 6, 7})
    return f"### {title}\n\n{table}{left_out_table(run)}"


def comparison_table(runs: list[Run]) -> str:
    headings = ["Table", "Type", "Algorithm", "Geometric mean", "Layers", "Our error is larger"]
    rows = [
        [
            *map(as_markdown_text, (run.name, run.dtype, entry.algo)),
            format_ratio(entry.geometric_mean_ratio),
            f"{entry.compared} of {len(run.rows)}",
            f"on {entry.larger_errors}",
        ]
        for run in runs
        for entry in run.comparisons
    ]
    title = "Against cuDNN's algorithm of the same kind"
    return f"### {title}\n\n" + markdown_table(headings, rows, text_columns={0, 1, 2})


def family_table(runs: list[Run]) -> str:
    headings = ["Table", "Type", "Family", "Geometric mean", "Worst layer", "Losses"]
    rows = [
        [
            *map(as_markdown_text, (run.name, run.dtype, family)),
            format_ratio(geometric_mean(members)),
            *worst_and_losses(members),
        ]
        for run in runs
        for family, members in run.families.items()
    ]
    return "### By family\n\n" + markdown_table(headings, rows, text_columns={0, 1, 2})


def as_markdown(runs: list[Run], with_families: bool) -> str:
    tables = [summary_table(runs)]
    # Where each layer is a family of its own, the table of layers says it all.
    grouped = [run for run in runs if 1 < len(run.families) < len(run.rows)]
    if with_families and grouped:
        tables.append(family_table(grouped))
    if any(run.comparisons for run in runs):
        tables.append(comparison_table(runs))
    return "\n".join([*tables, *map(layer_table, runs)])
