"""Prints PyTorch's results in the form that stored_cases() in ../support.hpp reads:

case NAME
  FIELD number number ...
"""

from typing import Any

import torch


def print_heading(script: str) -> None:
    torch.manual_seed(0)
    print(f"# Made by {script} with PyTorch {torch.__version__}, in float64.")


def random_tensor(*shape: int) -> Any:
    """Multiples of 1/16 from -4 to 4: short to print, and exact in every type."""
    return torch.randint(-64, 65, shape).double() / 16


def print_case(name: str, **fields: Any) -> None:
    """A field is a tensor, a shape, a list or a number. Tensors are flattened."""
    print("case", name)
    for field, value in fields.items():
        numbers = torch.as_tensor(value, dtype=torch.float64).detach().flatten().tolist()
        print(" ", field, *(f"{number:.9g}" for number in numbers))
