"""A row for each run, with a dot for each layer and a stroke for the whole table."""

#                    In all   Mean      0.5×     1×      2×
#   resnet50, fp16    1.31×   1.25×          ·   |· ·┃·· ·
#   vgg16, fp16       1.08×   1.10×             ·|┃· ·

from .runs import Run, format_ratio
from .svg import MARGIN, Axis, document, label, outcome

LINE, SCATTER, DOT, MARK = 24, 12, 2.2, 18  # pixels
RATIOS_END, MEANS_END, PLOT_START, PLOT_END = 302, 368, 386, 696
LONGEST_NAME = 38  # letters that fit before the ratio
GOLDEN_RATIO = 0.618  # its multiples' fractions spread evenly, so dots seldom hide each other


def run_row(run: Run, name: str, axis: Axis, middle: int) -> list[str]:
    baseline = middle + 4
    elements = [label(MARGIN, baseline, name)]
    for end, ratio in ((RATIOS_END, run.ratio), (MEANS_END, run.geometric_mean)):
        elements.append(label(end, baseline, format_ratio(ratio), outcome(ratio), "end"))

    for index, ratio in enumerate(sorted(row.ratio for row in run.rows)):
        y = middle + SCATTER * ((0.5 + index * GOLDEN_RATIO) % 1 - 0.5)
        elements.append(
            f'<circle cx="{axis.x(ratio):.1f}" cy="{y:.1f}" r="{DOT}" class="{outcome(ratio)}"/>'
        )
    mark = f"M{axis.x(run.ratio):.1f} {middle - MARK // 2}v{MARK}"
    return [*elements, f'<path d="{mark}" class="total"/>']


def summary_chart(runs: list[Run]) -> str:
    axis = Axis(runs, PLOT_START, PLOT_END)
    devices = list(dict.fromkeys(run.device for run in runs))
    top = MARGIN + 36
    bottom = top + LINE * len(runs)
    elements = [
        label(RATIOS_END, top - 5, "In all", "note", "end"),
        label(MEANS_END, top - 5, "Geomean", "note", "end"),
        *axis.grid(top, bottom),
    ]

    def footnote(device: str) -> str:
        return f" [{devices.index(device) + 1}]" if len(devices) > 1 else ""

    for index, run in enumerate(runs):
        ending = f", {run.dtype}{footnote(run.device)}"
        room = LONGEST_NAME - len(ending)
        name = (run.name if len(run.name) <= room else run.name[: room - 1] + "…") + ending
        elements += run_row(run, name, axis, top + index * LINE + LINE // 2)
    where = ", ".join(device + footnote(device) for device in devices)
    elements.append(label(MARGIN, bottom + 16, f"On {where}.", "note"))
    caption = (
        "The peer's time ÷ warpbook's: right of 1×, warpbook is faster. "
        "A dot is a layer; a stroke, the whole table."
    )
    return document(caption, elements, bottom + 14)
