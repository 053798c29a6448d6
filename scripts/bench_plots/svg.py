"""What both charts are made of."""

import html
import math

from .runs import Run

WIDTH, MARGIN = 720, 16  # pixels
# The chart has its own background, so it can be read on any page; it follows a dark theme.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: 600 }
.page { fill: #fff } .note { fill: #59636e } .grid { stroke: #d8dee4 } .level { stroke: #59636e }
.win { fill: #0969da } .loss { fill: #bc4c00 } .total { stroke: #1f2328; stroke-width: 2.5 }
circle.win { opacity: 0.55 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .note { fill: #9198a1 }
  .grid { stroke: #30363d } .level { stroke: #9198a1 }
  .win { fill: #4493f8 } .loss { fill: #f0883e } .total { stroke: #e6edf3 }
}"""


class Axis:
    """Logarithmic, so that half as fast and twice as fast make bars of the same length."""

    def __init__(self, runs: list[Run], start: int, end: int) -> None:
        self.start, self.end = start, end  # pixels
        steps = [math.log2(row.ratio) for run in runs for row in run.rows]
        least_reach, air = 0.4, 0.05  # doublings
        self.low = min(*steps, -least_reach) - air
        self.high = max(*steps, least_reach) + air

    def x(self, ratio: float) -> float:
        fraction = (math.log2(ratio) - self.low) / (self.high - self.low)
        return self.start + fraction * (self.end - self.start)

    def ticks(self) -> list[float]:
        """Round ratios, the roundest first, for as long as their labels have room."""
        label_width = 44
        doublings = sorted(range(math.floor(self.low), math.ceil(self.high) + 1), key=abs)
        ticks: list[float] = []
        for ratio in [*(2.0**step for step in doublings), 1.5, 0.75, 3, 1.25, 0.9, 1.1, 0.8, 0.6]:
            has_room = all(abs(self.x(ratio) - self.x(tick)) >= label_width for tick in ticks)
            if has_room and self.start <= self.x(ratio) <= self.end:
                ticks.append(ratio)
        return ticks

    def grid(self, top: int, bottom: int) -> list[str]:
        elements = []
        for tick in self.ticks():
            x, style = self.x(tick), "level" if tick == 1 else "grid"
            elements.append(label(x, top - 5, f"{tick:.3g}×", "note", "middle"))
            elements.append(f'<path d="M{x:.1f} {top}V{bottom}" class="{style}"/>')
        return elements


def label(x: float, y: float, text: str, style: str = "", anchor: str = "start") -> str:
    shown = html.escape("".join(letter if letter.isprintable() else " " for letter in text))
    return f'<text x="{x:.1f}" y="{y}" class="{style}" text-anchor="{anchor}">{shown}</text>'


def outcome(ratio: float) -> str:
    return "loss" if ratio < 1 else "win"


def document(caption: str, elements: list[str], bottom: int) -> str:
    height = bottom + MARGIN
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
            f"<style>{STYLE}</style>",
            f'<rect width="{WIDTH}" height="{height}" rx="6" class="page"/>',
            f"<title>{caption}</title>",
            label(MARGIN, MARGIN + 8, caption, "note"),
            *elements,
            "</svg>\n",
        ]
    )
