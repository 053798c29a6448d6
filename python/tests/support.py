"""What the tests share. The reference is always PyTorch's float64 convolution on the host."""

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import warpbook

DEVICE = warpbook.backend

# As in docs/verification.md.
BOUNDS = {torch.float32: 5e-6, torch.float16: 5e-4, torch.bfloat16: 4e-3}
TF32_BOUND = 1e-3

NCHW, NHWC = torch.contiguous_format, torch.channels_last


def random(*shape, dtype=torch.float32, memory_format=NCHW):
    return torch.randn(shape).to(DEVICE, dtype, memory_format=memory_format)


def allow_tf32(allowed):
    torch.backends.cudnn.allow_tf32 = allowed
    torch.backends.mkldnn.conv.fp32_precision = "tf32" if allowed else "ieee"


def worth_tensor_cores():
    """x and w, large enough that the cost model prefers tensor cores on this device."""
    side, taps = (128, 3) if DEVICE == "cuda" else (8, 1)
    return random(1, 64, side, side, memory_format=NHWC), random(64, 64, taps, taps)


def in_float64(values):
    if values is None:
        return None
    if isinstance(values, torch.Tensor):
        return values.detach().to("cpu", torch.float64)
    return torch.from_numpy(values.astype("float64", order="C"))


def reference(x, w, bias=None, **arguments):
    return nn.functional.conv2d(in_float64(x), in_float64(w), in_float64(bias), **arguments)


def error(actual, expected):
    """The relative error in the 2-norm. It is NaN, and so under no bound, if any value is."""
    actual, expected = in_float64(actual), in_float64(expected)
    assert actual.shape == expected.shape
    return ((actual - expected).norm() / expected.norm()).item()


def small_network():
    layers = nn.Conv2d(3, 8, 3, padding=1), nn.Tanh(), nn.Conv2d(8, 4, 3, stride=2, bias=False)
    return nn.Sequential(*layers).to(DEVICE)


class Convolutions(TorchDispatchMode):
    """Lists the operators that run, if they are ours or PyTorch's own convolution."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "warpbook" or "convolution" in operator.name():
            self.names.append(operator.name().removeprefix("warpbook::"))
        return operator(*args, **(kwargs or {}))
