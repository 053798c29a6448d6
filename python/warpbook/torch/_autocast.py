"""Under autocast the convolution runs in the short type, as PyTorch's own does."""

from typing import Any

import torch
from torch import Tensor

from .._core import backend
from ._operators import conv2d


def lowered(tensor: Tensor | None) -> Tensor | None:
    if tensor is None or not tensor.is_floating_point() or tensor.dtype == torch.float64:
        return tensor
    return tensor.to(torch.get_autocast_dtype(backend))


def conv2d_under_autocast(x: Tensor, w: Tensor, bias: Tensor | None, *rest: Any) -> Tensor:
    torch.set_autocast_enabled(backend, False)  # or the call below would come back here
    try:
        return conv2d(lowered(x), lowered(w), lowered(bias), *rest)
    finally:
        torch.set_autocast_enabled(backend, True)


# torch.library.register_autocast would fix one type for good, where users choose theirs.
torch.library.impl("warpbook::conv2d", f"Autocast{backend.upper()}", conv2d_under_autocast)
