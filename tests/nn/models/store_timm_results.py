"""Stores, in this folder, what timm gives for the tests of the models and of `classify`.

    PYTHONPATH=scripts python tests/nn/models/store_timm_results.py

The results are committed, so the tests need no Python.
"""

from pathlib import Path

import timm
import torch
from PIL import Image, ImageOps
from safetensors.torch import save_file
from timm_models import TIMM_NAMES, parameters_of, stand_in_images, with_stand_in_weights

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[2]
CLASSES = 7
SIDE = 40  # the last stage then has 2×2 pixels, and odd sizes come up on the way
PHOTOGRAPHS = {  # the file, the side, crop_pct and the interpolation
    "shrunk": ("data/photo/chelsea.png", 24, 0.875, "bicubic"),
    "bilinear": ("data/photo/chelsea.png", 16, 0.95, "bilinear"),
    "grey": ("tests/io/fixtures/grey.png", 20, 0.8, "bicubic"),
    "portrait": ("tests/io/fixtures/turned6.png", 32, 0.5, "bicubic"),
}


def main() -> None:
    results = {}
    for name in TIMM_NAMES:
        model = with_stand_in_weights(name, CLASSES)
        parameters = sorted(parameters_of(model).items())
        lines = [f"{key} {'x'.join(map(str, each.shape))}\n" for key, each in parameters]
        (HERE / f"{name}.txt").write_text("".join(lines))
        with torch.no_grad():
            results[name] = model.double()(stand_in_images(1, SIDE).double()).float()
    for name, (file, side, crop, interpolation) in PHOTOGRAPHS.items():
        prepare = timm.data.create_transform(side, crop_pct=crop, interpolation=interpolation)
        upright = ImageOps.exif_transpose(Image.open(CHECKOUT / file))
        results[name] = prepare(upright.convert("RGB"))[None]
    save_file(results, HERE / "timm.safetensors")


if __name__ == "__main__":
    main()
