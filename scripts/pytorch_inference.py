#!/usr/bin/env python3
"""Time timm's networks in PyTorch, for `warpbook bench inference`.

    scripts/pytorch_inference.py --output times.csv --dtype fp16 --batch 1 --batch 64
    ./warpbook bench inference --dtype fp16 --batch 64 --peer-times times.csv

Each network is channels last, has its normalisation folded, and is replayed as a CUDA graph
(docs/classify.md). In fp32, TF32 is off.
"""

import argparse
import copy
import csv
import itertools
import sys
from pathlib import Path

from pytorch_times import TYPES, replay_microseconds, write_rows
from timm_models import TIMM_NAMES, Model, stand_in_images, with_stand_in_weights

# These three are as in cli/bench/inference/.
SIDE = 224
WARMING_PASSES = 20
BOUNDS = {"fp32": 1e-4, "tf32": 1e-2, "fp16": 5e-3, "bf16": 4e-2}


def folded(original: Model) -> Model:
    """A copy without batch norms. torch.fx's fuse would miss timm's that hold an activation too."""
    from torch import nn
    from torch.nn.utils.fusion import fuse_conv_bn_eval

    model = copy.deepcopy(original)
    for parent in list(model.modules()):
        neighbours = itertools.pairwise(list(parent.named_children()))
        for (conv_name, conv), (norm_name, norm) in neighbours:
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, getattr(norm, "act", nn.Identity()))
    if any(isinstance(module, nn.BatchNorm2d) for module in model.modules()):
        raise ValueError("a batch norm of this version of timm was not folded")
    return model


def measure(plain: Model, dtype: str, batch: int) -> tuple[float, float]:
    """The time of a pass in microseconds, and its error against the unfolded network in fp32."""
    import torch

    def configure(search: bool, tf32: bool) -> None:
        torch.backends.cudnn.benchmark = search
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tf32

    form = {"dtype": getattr(torch, TYPES[dtype][0]), "memory_format": torch.channels_last}
    images = stand_in_images(batch, SIDE).cuda()
    model, stored_images = folded(plain).to(**form), images.to(**form)
    with torch.no_grad():
        configure(search=True, tf32=dtype == "tf32")
        for _ in range(WARMING_PASSES):
            model(stored_images)
        microseconds, logits = replay_microseconds([lambda: model(stored_images)])
        configure(search=False, tf32=False)
        expected = plain(images)
    return microseconds, float((logits - expected).norm() / expected.norm())


def time_models(names: list[str], dtypes: list[str], batches: list[int]) -> list[dict[str, object]]:
    import torch

    if not torch.cuda.is_available():
        raise ValueError("PyTorch finds no GPU")
    source = {"device": torch.cuda.get_device_name(), "peer": f"PyTorch {torch.__version__}"}

    rows: list[dict[str, object]] = []
    for name in names:
        plain = with_stand_in_weights(name).cuda()
        for dtype, batch in itertools.product(dtypes, batches):
            what = f"{name} {dtype} batch {batch}"
            try:
                microseconds, error = measure(plain, dtype, batch)
            except RuntimeError as failure:
                print(f"{what}: left out: {failure}", file=sys.stderr)
                continue
            print(f"{what}: {microseconds:.1f} us, error {error:.1e}", file=sys.stderr)
            if error <= BOUNDS[dtype]:
                problem = {"name": name, "dtype": dtype, "batch": batch, "side": SIDE}
                result = {"us": f"{microseconds:.2f}", "error": f"{error:.1e}"}
                rows.append({**source, **problem, **result})
            else:
                print(f"{what}: left out: the bound is {BOUNDS[dtype]:.1e}", file=sys.stderr)
    if not rows:
        raise ValueError("no network was timed")
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--output", "-o", type=Path, required=True, help="the CSV file to write")
    parser.add_argument("--dtype", action="append", choices=TYPES, help="repeatable; default fp32")
    parser.add_argument("--batch", action="append", type=int, help="repeatable; default 1 and 64")
    parser.add_argument("--only", action="append", choices=TIMM_NAMES, help="repeatable")
    options = parser.parse_args()
    batches = options.batch or [1, 64]
    if min(batches) < 1:
        parser.error("--batch must be at least 1")
    if not options.output.parent.is_dir():
        parser.error(f"there is no folder {options.output.parent}")

    try:
        rows = time_models(options.only or list(TIMM_NAMES), options.dtype or ["fp32"], batches)
        write_rows(options.output, rows)
    except (ImportError, OSError, ValueError, csv.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
