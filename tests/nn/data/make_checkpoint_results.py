"""Stores what PyTorch makes of checkpoint_v1.safetensors, and its own files of the same weights.

That checkpoint is `trained()` of checkpoint_test.cpp, as version 1 of the format saved it. It must
stay as it is. Needs torch and safetensors; the results are committed, so the tests need neither.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

HERE = Path(__file__).parent
TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def main() -> None:
    network = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.25),
        nn.Linear(24, 3),
    ).eval()
    saved = load_file(HERE / "checkpoint_v1.safetensors")
    weights = {name: saved[name] for name in saved if not name.startswith("optimizer/")}

    torch.manual_seed(0)
    results = {"input": torch.randn(2, 3, 4, 6)}
    for name, dtype in TYPES.items():
        network.float().load_state_dict(weights)
        save_file(network.to(dtype).state_dict(), HERE / f"state_dict_{name}.safetensors")
        results[name] = network.float()(results["input"]).detach()
    save_file(results, HERE / "checkpoint_results.safetensors")


if __name__ == "__main__":
    main()
