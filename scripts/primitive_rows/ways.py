"""How PyTorch computes each primitive.

Each function makes one set of operands, and returns PyTorch's ways to compute the result from them.
Only the ways are timed, so a backward pass runs its forward pass beforehand. A way returns its main
result, and computes all that warpbook's function does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Tensor = Any
Sizes = tuple[int, ...]
Ways = dict[str, Callable[[], Tensor]]

EPSILON, MOMENTUM, SLOPE = 1e-5, 0.1, 0.01


@dataclass(frozen=True)
class Operands:
    """A source of random tensors."""

    torch: Any  # the module, which is imported late, so that --help and --list need none
    device: str
    dtype: Any
    layout: str
    exact: bool = False  # the same values, held in float64

    def random(self, sizes: Sizes, dtype: Any = None) -> Tensor:
        values = self.torch.randn(sizes, device=self.device, dtype=dtype or self.dtype)
        if self.layout == "nhwc" and len(sizes) == 4:
            n, c, h, w = sizes
            values = values.view(n, h, w, c).permute(0, 3, 1, 2)
        return values.double() if self.exact else values

    def parameters(self, count: int) -> Tensor:
        """Positive, so that they will do for variances."""
        return self.random((count,), self.torch.float32).abs() + 0.5

    @property
    def aten(self) -> Any:
        return self.torch.ops.aten


def max_pool(make: Operands, sizes: Sizes, size: int, stride: int, pad: int, back: bool) -> Ways:
    x, window = make.random(sizes), ([size] * 2, [stride] * 2, [pad] * 2, [1, 1], False)
    if not back:
        return {"aten": lambda: make.aten.max_pool2d_with_indices(x, *window)[0]}
    y, winners = make.aten.max_pool2d_with_indices(x, *window)
    dy = make.random(y.shape)
    return {"aten": lambda: make.aten.max_pool2d_with_indices_backward(dy, x, *window, winners)}


def average_pool(
    make: Operands, sizes: Sizes, size: int, stride: int, pad: int, back: bool
) -> Ways:
    x, window = make.random(sizes), ([size] * 2, [stride] * 2, [pad] * 2, False, True, None)
    if not back:
        return {"aten": lambda: make.aten.avg_pool2d(x, *window)}
    dy = make.random(make.aten.avg_pool2d(x, *window).shape)
    return {"aten": lambda: make.aten.avg_pool2d_backward(dy, x, *window)}


def global_average_pool(make: Operands, sizes: Sizes, back: bool) -> Ways:
    x, dy = make.random(sizes), make.random((*sizes[:2], 1, 1))
    if not back:
        return {"mean": lambda: x.mean((2, 3))}
    pixels = sizes[2] * sizes[3]
    return {"div": lambda: make.torch.div(dy.expand(sizes), pixels, out=make.torch.empty_like(x))}


def global_max_pool(make: Operands, sizes: Sizes, back: bool) -> Ways:
    planes, dy = make.random(sizes).flatten(2), make.random((*sizes[:2], 1))
    if not back:
        return {"max": lambda: planes.max(2).values}
    winners = planes.argmax(2, keepdim=True)
    return {"scatter": lambda: make.torch.zeros_like(planes).scatter_(2, winners, dy)}


def batch_norm(make: Operands, sizes: Sizes, training: bool, back: bool) -> Ways:
    x = make.random(sizes)
    scale, shift, *running = (make.parameters(sizes[1]) for _ in range(4))
    forward = (x, scale, shift, *running, training, MOMENTUM, EPSILON)
    if not back:
        return {
            "native": lambda: make.aten.native_batch_norm(*forward)[0],
            "default": lambda: make.aten._batch_norm_impl_index(*forward, True)[0],
        }
    dy, wanted = make.random(sizes), [True] * 3
    _, *saved = make.aten.native_batch_norm(*forward)
    _, *kept, reserve, chosen = make.aten._batch_norm_impl_index(*forward, True)
    return {
        "native": lambda: make.aten.native_batch_norm_backward(
            dy, x, scale, *running, *saved, training, EPSILON, wanted
        )[0],
        "default": lambda: make.aten._batch_norm_impl_index_backward(
            chosen, x, dy, scale, *running, *kept, training, EPSILON, wanted, reserve
        )[0],
    }


def instance_norm(make: Operands, sizes: Sizes, back: bool) -> Ways:
    """PyTorch copies NHWC to NCHW for it, and leaves the result so."""
    n, c, h, w = sizes
    x, scale, shift = make.random(sizes), make.parameters(c), make.parameters(c)
    as_groups = (scale.to(make.dtype).to(x.dtype), shift.to(make.dtype).to(x.dtype))
    scale, shift = (values.to(scale.dtype) for values in as_groups)
    if not back:
        functional = make.torch.nn.functional
        return {
            "instance_norm": lambda: functional.instance_norm(x, weight=scale, bias=shift),
            "group_norm": lambda: functional.group_norm(x, c, *as_groups),
        }

    dy, x, wanted = make.random(sizes), x.contiguous(), [True] * 3
    one_image, scales = x.view(1, n * c, h, w), scale.repeat(n)
    _, *saved = make.aten.native_batch_norm(one_image, scales, None, None, None, True, 0, EPSILON)
    _, *kept = make.aten.native_group_norm(x, *as_groups, n, c, h * w, c, EPSILON)

    def as_autograd_does() -> Tensor:
        flat = dy.contiguous().view_as(one_image)
        dx, *of_each_image = make.aten.native_batch_norm_backward(
            flat, one_image, scales, None, None, *saved, True, EPSILON, wanted
        )
        for gradient in of_each_image:
            gradient.view(n, c).sum(0)
        return dx.view(sizes)

    return {
        "instance_norm": as_autograd_does,
        "group_norm": lambda: make.aten.native_group_norm_backward(
            dy.contiguous(), x, *kept, as_groups[0], n, c, h * w, c, wanted
        )[0],
    }


def layer_norm(make: Operands, sizes: Sizes, back: bool) -> Ways:
    x, row = make.random(sizes), sizes[1:]
    affine = (make.random(row), make.random(row))
    if not back:
        return {"aten": lambda: make.aten.native_layer_norm(x, row, *affine, EPSILON)[0]}
    _, *saved = make.aten.native_layer_norm(x, row, *affine, EPSILON)
    backward = (make.random(sizes), x, row, *saved, *affine, [True] * 3)
    return {"aten": lambda: make.aten.native_layer_norm_backward(*backward)[0]}


def softmax(make: Operands, sizes: Sizes, axis: int, log: bool, back: bool) -> Ways:
    if make.layout == "nhwc":  # as it is stored, or PyTorch would first copy it to NCHW
        x, axis = make.random(sizes).permute(0, 2, 3, 1), -1
    else:
        x = make.random(sizes)
    forward = make.torch.log_softmax if log else make.torch.softmax
    if not back:
        return {"aten": lambda: forward(x, axis)}
    y, dy = forward(x, axis), make.random((x.numel(),)).view(x.shape)
    backward = make.aten._log_softmax_backward_data if log else make.aten._softmax_backward_data
    return {"aten": lambda: backward(dy, y, axis, x.dtype)}


def activation(make: Operands, sizes: Sizes, name: str, back: bool) -> Ways:
    x, aten = make.random(sizes), make.aten
    forward = getattr(aten, name)
    if not back:
        return {"aten": lambda: forward(x)}
    saved, dy = forward(x) if name in ("sigmoid", "tanh") else x, make.random(sizes)
    special, arguments = {
        "relu": ("threshold", (0,)),
        "relu6": ("hardtanh", (0, 6)),
        "leaky_relu": ("leaky_relu", (SLOPE, False)),
    }.get(name, (name, ()))
    return {"aten": lambda: getattr(aten, f"{special}_backward")(dy, saved, *arguments)}


def prelu(make: Operands, sizes: Sizes, back: bool) -> Ways:
    x, slopes = make.random(sizes), make.random((sizes[1],))
    if not back:
        return {"aten": lambda: make.torch.prelu(x, slopes)}
    dy = make.random(sizes)

    def as_autograd_does() -> Tensor:
        dx, terms = make.aten._prelu_kernel_backward(dy, x, slopes.view(1, -1, 1, 1))
        terms.sum((0, 2, 3))
        return dx

    return {"aten": as_autograd_does}


def reduction(make: Operands, sizes: Sizes, name: str, axes: int | Sizes) -> Ways:
    x = make.random(sizes)
    if name in ("max", "min"):
        return {name: lambda: getattr(x, name)(axes).values}
    return {name: lambda: getattr(x, name)(axes)}


def broadcast(make: Operands, sizes: Sizes, other: Sizes, name: str) -> Ways:
    a, b = make.random(sizes), make.random(other)
    return {name: lambda: getattr(a, name)(b)}


def concatenate(make: Operands, sizes: Sizes, back: bool) -> Ways:
    """Autograd's backward pass gives views, and leaves the copy to whoever needs a dense tensor."""
    n, c, h, w = sizes
    if back:
        whole = make.random(sizes)

        def clone_both() -> Tensor:
            first, _ = (part.clone() for part in whole.chunk(2, 1))
            return first

        return {"clone": clone_both}
    parts = [make.random((n, c // 2, h, w)) for _ in range(2)]
    return {"cat": lambda: make.torch.cat(parts, 1)}


def change_layout(make: Operands, sizes: Sizes, to: str) -> Ways:
    n, c, h, w = sizes
    if to == "nhwc":
        x = make.random(sizes).permute(0, 2, 3, 1)
    else:
        x = make.random((n, h, w, c)).permute(0, 3, 1, 2)
    return {"contiguous": x.contiguous}
