#!/usr/bin/env python3
"""Compare the fp32 logits of `warpbook classify` with timm's, for real weights.

    scripts/compare_with_timm.py ~/.cache/warpbook/models/timm/*

Each folder holds timm's model.safetensors and config.json. warpbook runs twice: on the tensor that
timm prepared, and on the photograph itself. The exit status is 1 if a logit is off by over 1e-3.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-3


def by_timm(folder: Path, photograph: Path) -> tuple[Any, Any]:
    """The prepared tensor, and its logits."""
    import timm
    import torch
    from PIL import Image, ImageOps
    from safetensors.torch import load_file

    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    model = timm.create_model(config["architecture"], num_classes=config["num_classes"]).eval()
    model.load_state_dict(load_file(folder / "model.safetensors"))
    prepare = timm.data.create_transform(**timm.data.resolve_data_config(config["pretrained_cfg"]))
    tensor = prepare(ImageOps.exif_transpose(Image.open(photograph)).convert("RGB"))[None]
    with torch.no_grad():
        return tensor.numpy(), model(tensor).numpy()


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(warpbook: Path, folder: Path, photograph: Path, scratch: Path) -> bool:
    import numpy as np

    tensor, expected = by_timm(folder, photograph)
    prepared, output = scratch / "prepared.npy", scratch / "logits.npy"
    np.save(prepared, tensor)
    all_close = True
    for image in (prepared, photograph):
        start, cpu_start = time.monotonic(), children_cpu_seconds()
        flags = [f"--weights={folder}", f"--output={output}"]
        subprocess.run([warpbook, "classify", image, *flags], check=True, stdout=subprocess.DEVNULL)
        seconds, cpu_seconds = time.monotonic() - start, children_cpu_seconds() - cpu_start
        difference = float(np.abs(np.load(output) - expected).max())
        all_close = all_close and difference <= TOLERANCE
        print(
            f"{folder.name}, {image.name}: largest difference {difference:.1e}; "
            f"{seconds:.1f} s, {cpu_seconds:.1f} s of CPU time",
            flush=True,
        )
    return all_close


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--image", type=Path, default=CHECKOUT / "data/photo/chelsea.png")
    parser.add_argument("--warpbook", type=Path, default=CHECKOUT / "warpbook", help="the program")
    options = parser.parse_args()
    warpbook, photograph = options.warpbook.absolute(), options.image.absolute()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            close = [compare(warpbook, each, photograph, Path(scratch)) for each in options.folders]
    except (ImportError, KeyError, OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0 if all(close) else 1


if __name__ == "__main__":
    sys.exit(main())
