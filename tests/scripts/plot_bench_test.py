"""scripts/plot_bench.py, run as a user would, on made-up times."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "plot_bench.py"
RATIOS = {"a.1": 0.5, "a.2.x": 8.0, "b.1": 2.0}


def made_up(ratios: dict[str, float], **keys: Any) -> dict[str, Any]:
    ours = {"count": 1, "algo": "direct", "kernel": "k", "layout": "nhwc", "us": 10, "floor_us": 5}
    peer = {"peer": "p", "peer_layout": "nhwc", "in_total": True}
    rows = [{"name": name, "peer_us": 10 * ratio} | ours | peer for name, ratio in ratios.items()]
    return {"table": "net", "dtype": "fp16", "device": "G", "simulated": False, "rows": rows} | keys


class PlotBench(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def plot(self, runs: list[dict[str, Any]], *flags: str, status: int = 0) -> str:
        paths = [self.folder / f"{index}.json" for index in range(len(runs))]
        for path, run in zip(paths, runs, strict=True):
            path.write_text(json.dumps(run))
        command = [sys.executable, "-B", "-Xutf8", str(SCRIPT), *map(str, paths), *flags]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def drawn(self, tag: str) -> list[ElementTree.Element]:
        return ElementTree.parse(self.folder / "chart.svg").findall("{*}" + tag)

    def test_the_summary_has_the_worst_layer_and_the_losses(self) -> None:
        row = "| net | fp16 | G | 30 | 105 | 3.50× | 2.00× |  | 0.50× | 1 of 3 |"
        self.assertIn(row, self.plot([made_up(RATIOS)]))
        self.assertIn(row, self.plot([made_up(RATIOS, batch=None, layout=None, main_loop=None)]))

    def test_a_run_is_named_with_its_options(self) -> None:
        run = made_up(RATIOS, batch=1, layout="nchw", main_loop="mma")
        name = "net (batch 1, nchw, mma loop)"
        tables = self.plot([run], "--svg", "chart.svg")
        self.assertIn(f"| {name} | fp16 |", tables)
        self.assertIn(f"### {name}, fp16, G", tables)
        self.assertIn(name, (self.folder / "chart.svg").read_text(encoding="utf-8"))

    def test_a_gradient_is_named_with_its_pass_and_the_layers_that_it_lacks(self) -> None:
        run = made_up(RATIOS, table="resnet50", only=[], skip=["stem"]) | {"pass": "dgrad"}
        tables = self.plot(
            [run, made_up(RATIOS) | {"pass": "forward"}], "--summary-svg", "chart.svg"
        )
        self.assertIn("| resnet50 dgrad (without stem) | fp16 |", tables)
        self.assertIn("| net | fp16 |", tables)
        texts = {text.text for text in self.drawn("text")}
        self.assertIn("resnet50 dgrad (without stem), fp16", texts)

    def test_a_faster_peer_that_was_left_out_is_listed(self) -> None:
        run = made_up(RATIOS)
        self.assertNotIn("Left out", self.plot([run]))
        miss = {"algo": "cuDNN", "name": "7", "layout": "nhwc", "us": 35, "fault": "rough"}
        run["rows"][1]["peer_left_out"] = miss
        tables = self.plot([run])
        self.assertIn("| a.2.x | 35.0 | cuDNN 7, nhwc | rough |", tables)
        self.assertIn("the ratio would be 2.00×", tables)

    def test_families_are_listed_where_they_group_something(self) -> None:
        runs = [made_up(RATIOS), made_up({"a.1": 1, "a.2": 1}), made_up({"a": 1, "b": 1})]
        self.assertNotIn("By family", self.plot(runs))
        table = self.plot(runs, "--families").split("### By family\n\n")[1].split("\n\n")[0]
        self.assertEqual(
            table.splitlines()[2:],
            [
                "| net | fp16 | a | 2.00× | 0.50× | 1 of 2 |",
                "| net | fp16 | b | 2.00× | 2.00× | 0 of 1 |",
            ],
        )

    def test_the_summary_chart_has_a_dot_for_each_layer_on_a_logarithmic_axis(self) -> None:
        self.plot([made_up(RATIOS, table="<net>", batch=1)], "--summary-svg", "chart.svg")
        texts = {text.text for text in self.drawn("text")}
        self.assertLessEqual({"<net> (batch 1), fp16", "3.50×", "2.00×", "On G."}, texts)
        dots = sorted((float(dot.attrib["cx"]), dot.get("class")) for dot in self.drawn("circle"))
        self.assertEqual([style for _, style in dots], ["loss", "win", "win"])
        half, twice, eightfold = (x for x, _ in dots)
        self.assertAlmostEqual(twice - half, eightfold - twice, delta=0.2)
        (mark,) = (path for path in self.drawn("path") if path.get("class") == "total")
        self.assertTrue(twice < float(mark.attrib["d"][1:].split()[0]) < eightfold)

    def test_the_summary_chart_tells_devices_apart(self) -> None:
        self.plot([made_up(RATIOS), made_up(RATIOS, device="H")], "--summary-svg", "chart.svg")
        texts = {text.text for text in self.drawn("text")}
        self.assertLessEqual({"net, fp16 [1]", "net, fp16 [2]", "On G [1], H [2]."}, texts)

    def test_simulated_times_are_refused(self) -> None:
        error = self.plot([made_up(RATIOS, simulated=True)], "--summary-svg", "chart.svg", status=2)
        self.assertIn("CPU back end", error)
        self.assertFalse((self.folder / "chart.svg").exists())


if __name__ == "__main__":
    unittest.main()
