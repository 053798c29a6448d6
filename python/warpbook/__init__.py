"""The convolutions of warpbook, for NumPy arrays and DLPack tensors.

`backend` is "cuda" or "cpu", and `algorithms` names what `algo=` takes besides "auto".
The PyTorch operator is in `warpbook.torch`.
"""

from importlib.metadata import version

from ._conv import conv2d
from ._core import BadInput, NeedsOtherHardware, Unsupported, algorithms, backend

__all__ = ["BadInput", "NeedsOtherHardware", "Unsupported", "algorithms", "backend", "conv2d"]
__version__ = version("warpbook")
