#!/usr/bin/env python3
"""Turn the output of `warpbook bench --json` into charts and Markdown tables.

    scripts/plot_bench.py resnet50.json vgg16.json --svg chart.svg --markdown tables.md

Without --markdown, the tables go to standard output.
"""

import argparse
import sys
from pathlib import Path

from bench_plots.layer_chart import layer_chart
from bench_plots.runs import read_run
from bench_plots.summary_chart import summary_chart
from bench_plots.tables import as_markdown


def write_by_rename(path: Path, text: str) -> None:
    unfinished = path.with_name(path.name + ".part")
    unfinished.write_text(text, encoding="utf-8")
    unfinished.replace(path)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN.json")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="draw a bar for each layer")
    parser.add_argument("--summary-svg", type=Path, metavar="FILE", help="draw a row for each run")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables here")
    parser.add_argument("--families", action="store_true", help="add a table by family of layers")
    options = parser.parse_args()
    try:
        runs = [read_run(path) for path in options.runs]
        if options.svg:
            write_by_rename(options.svg, layer_chart(runs))
        if options.summary_svg:
            write_by_rename(options.summary_svg, summary_chart(runs))
        markdown = as_markdown(runs, options.families)
        if options.markdown:
            write_by_rename(options.markdown, markdown)
        else:
            print(markdown, end="")
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
