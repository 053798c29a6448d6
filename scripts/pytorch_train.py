#!/usr/bin/env python3
"""The twin of `warpbook train` in eager PyTorch: the same network, batch, optimizer and schedule.

    scripts/pytorch_train.py
    scripts/pytorch_train.py --checkpoint training/checkpoint.safetensors

The first trains in each memory format, and prints the seconds of each epoch. The second loads a
checkpoint, tests it, and fails unless it gives the outputs that warpbook wrote beside it.
"""

import argparse
import gzip
import json
import math
import statistics
import struct
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from torch import nn

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
FORMATS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}
TEST_BATCH = 250
TOLERANCES = {"fp32": 1e-4, "tf32": 1e-2}  # as a share of the largest output

Tensor = Any


@dataclass
class Examples:
    images: Tensor  # on the device, from 0 to 1
    labels: Tensor


def read_idx(folder: Path, name: str) -> Tensor:
    dotted = name.replace("-idx", ".idx")
    for place in (folder, folder / "raw", folder / "FashionMNIST/raw", folder / "MNIST/raw"):
        for path in (place / file for file in (name, f"{name}.gz", dotted, f"{dotted}.gz")):
            if path.is_file():
                data = path.read_bytes()
                data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
                shape = struct.unpack_from(f">{data[3]}I", data, 4)
                values = np.frombuffer(data, np.uint8, offset=4 + 4 * len(shape))
                return torch.from_numpy(values.reshape(shape).copy())
    sys.exit(f"error: there is no {name} (or .gz) in {folder}; name its folder with --data")


def read_examples(folder: Path, part: str, count: int | None) -> Examples:
    images = read_idx(folder, f"{part}-images-idx3-ubyte")[:count].to(DEVICE)
    labels = read_idx(folder, f"{part}-labels-idx1-ubyte")[:count].to(DEVICE)
    return Examples(images.unsqueeze(1).float() / 255, labels.long())


def make_network(examples: Examples, classes: int) -> Any:
    height, width = examples.images.shape[2:]
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1, bias=False),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 3, padding=1, bias=False),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.25),
        nn.Linear(32 * (height // 4) * (width // 4), 128),
        nn.ReLU(),
        nn.Linear(128, classes),
    ).to(DEVICE)


def share_of_highest_rate(step: int, steps: int) -> float:
    return min((step + 1) / math.ceil(steps / 10), (steps - step) / (steps - steps // 10))


def outputs_of(network: Any, examples: Examples) -> Tensor:
    network.eval()
    with torch.no_grad():
        return torch.cat([network(batch) for batch in examples.images.split(TEST_BATCH)])


def percent_right(outputs: Tensor, examples: Examples) -> float:
    return float(100 * (outputs.argmax(1) == examples.labels).double().mean())


def seconds_now() -> float:
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def train(args: argparse.Namespace, layout: str, examples: Examples, tests: Examples) -> float:
    """Returns the seconds of the median epoch. Nothing within an epoch waits for the device."""
    torch.manual_seed(args.seed)
    classes = 1 + int(max(examples.labels.max(), tests.labels.max()))
    network = make_network(examples, classes).to(memory_format=FORMATS[layout])
    optimizer = torch.optim.Adam(network.parameters(), args.learning_rate, fused=True)
    count = len(examples.labels)
    steps = args.epochs * math.ceil(count / args.batch)
    step = 0
    seconds = []
    print(f"\n{layout}\nepoch  test accuracy  seconds")
    for epoch in range(1, args.epochs + 1):
        network.train()
        start = seconds_now()
        order = torch.randperm(count, device=DEVICE)
        images = examples.images[order].to(memory_format=FORMATS[layout]).split(args.batch)
        for batch, labels in zip(images, examples.labels[order].split(args.batch), strict=True):
            rate = args.learning_rate * share_of_highest_rate(step, steps)
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(batch), labels).backward()
            optimizer.step()
            step += 1
        seconds.append(seconds_now() - start)
        accuracy = percent_right(outputs_of(network, tests), tests)
        print(f"{epoch:5}  {accuracy:12.2f}%  {seconds[-1]:7.3f}", flush=True)
    return statistics.median(seconds)


def time_training(args: argparse.Namespace) -> None:
    torch.backends.cudnn.benchmark = True  # TF32 keeps its default: on for convolutions
    folder = args.data or DEBIAN_FOLDER
    examples = read_examples(folder, "train", args.train_images)
    tests = read_examples(folder, "t10k", args.test_images)
    layouts = [args.layout] if args.layout else list(FORMATS)
    seconds, layout = min((train(args, layout, examples, tests), layout) for layout in layouts)
    print(f"\nthe median epoch takes {seconds:.3f} s, in {layout}")


def check_checkpoint(args: argparse.Namespace) -> None:
    torch.backends.cudnn.allow_tf32 = False  # here PyTorch is the reference
    with safe_open(args.checkpoint, "pt") as file:
        metadata = file.metadata() or {}
        names = file.keys()
        state = {name: file.get_tensor(name) for name in names if not name.startswith("optimizer/")}
    if "notes/settings" not in metadata:
        sys.exit(f"error: {args.checkpoint} is not a checkpoint that `warpbook train` wrote")
    settings = json.loads(metadata["notes/settings"])
    folder = args.data or Path(metadata["notes/data_folder"])
    tests = read_examples(folder, "t10k", settings["test-images"])
    network = make_network(tests, classes=len(state["12.bias"]))
    network.load_state_dict(state)

    outputs = outputs_of(network, tests)
    print(f"test accuracy  {percent_right(outputs, tests):.2f}% of {len(outputs)} images")
    print(f"cross-entropy  {float(nn.functional.cross_entropy(outputs, tests.labels)):.6f}")
    print("first outputs ", " ".join(f"{value:.6f}" for value in outputs[0].tolist()))
    stored = args.checkpoint.with_name("test_outputs.npy")
    if not stored.is_file():
        sys.exit(f"error: there is no {stored} to compare with; a run writes it when it ends")
    difference = float((outputs - torch.from_numpy(np.load(stored)).to(DEVICE)).abs().max())
    bound = TOLERANCES[settings["dtype"]] * float(outputs.abs().max())
    print(f"warpbook's outputs differ by at most {difference:.1e}, and the bound is {bound:.1e}")
    if not difference <= bound:
        sys.exit("error: the outputs are not the same")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="the folder of IDX files")
    parser.add_argument("--checkpoint", type=Path, help="test this, in place of training")
    parser.add_argument("--epochs", type=positive, default=15)
    parser.add_argument("--batch", type=positive, default=64)
    parser.add_argument("--train-images", type=positive)
    parser.add_argument("--test-images", type=positive)
    parser.add_argument("--learning-rate", type=float, default=0.003)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--layout", choices=FORMATS, help="train in this memory format alone")
    args = parser.parse_args()
    if args.checkpoint and not args.checkpoint.is_file():
        parser.error(f"{args.checkpoint} is not a file")

    device = torch.cuda.get_device_name() if DEVICE == "cuda" else "the CPU"
    print(f"PyTorch {torch.__version__} on {device}")
    if args.checkpoint:
        check_checkpoint(args)
    else:
        time_training(args)


if __name__ == "__main__":
    main()
