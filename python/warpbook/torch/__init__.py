"""warpbook's convolution as a PyTorch operator, with its gradients.

import warpbook.torch

warpbook.torch.swap(model)  # each nn.Conv2d now runs our kernels
"""

from . import _autocast, _autograd  # noqa: F401 (importing them registers them)
from ._functional import conv2d
from ._modules import Conv2d, swap

__all__ = ["Conv2d", "conv2d", "swap"]
