"""A bar for each layer, from 1× to its ratio."""

#   names   ratio        0.5×     1×      2×
#   stem    0.62×           ██████|
#   conv1   1.40×                 |████

from .runs import Run, format_ratio
from .svg import MARGIN, Axis, document, label, outcome

LINE, BAR = 18, 12  # pixels
NAMES_END, RATIOS_END, PLOT_START, PLOT_END = 190, 240, 262, 690
LONGEST_NAME = 26  # letters that fit before NAMES_END


def panel(run: Run, axis: Axis, top: int) -> tuple[list[str], int]:
    """One run's elements, and the y of their lower edge."""
    title = f"{run.name}, {run.dtype}, {run.device}: {format_ratio(run.ratio)} in all"
    title += f", {format_ratio(run.geometric_mean)} by geometric mean"
    elements = [label(MARGIN, top + LINE, title, "title")]
    first = top + 2 * LINE + 4
    bottom = first + LINE * len(run.rows)
    elements += axis.grid(first, bottom)

    for index, row in enumerate(run.rows):
        y = first + index * LINE + (LINE - BAR) // 2
        baseline = y + BAR - 2
        name = row.name if len(row.name) <= LONGEST_NAME else "…" + row.name[1 - LONGEST_NAME :]
        left, right = sorted((axis.x(1), axis.x(row.ratio)))
        length = max(right - left, 1)
        style = outcome(row.ratio)
        elements += [
            label(NAMES_END, baseline, name, anchor="end"),
            label(RATIOS_END, baseline, format_ratio(row.ratio), style, "end"),
            f'<rect x="{left:.1f}" y="{y}" width="{length:.1f}" height="{BAR}" class="{style}"/>',
        ]
    return elements, bottom


def layer_chart(runs: list[Run]) -> str:
    axis = Axis(runs, PLOT_START, PLOT_END)
    caption = (
        "The peer's time ÷ warpbook's, by layer. Right of 1×, warpbook is faster; left, slower."
    )
    elements = []
    bottom = MARGIN + 4
    for run in runs:
        more, bottom = panel(run, axis, bottom + MARGIN)
        elements += more
    return document(caption, elements, bottom)
