"""The operators in torch.ops.warpbook: the convolution, and one for each of its gradients.

Each has a fake kernel, which checks the arguments and allocates the result, and is all that
torch.compile traces. The real kernel calls the fake one, and then fills that result.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .._core import BadInput, Pass
from .._geometry import Geometry, Shape
from ._launch import check_tensors, new_result, run_bias_gradient, run_pass

# The arguments that a kernel gathers as `steps`, and makes a Geometry of.
STEPS = "int[2] stride, int[2] padding, int[2] dilation, int groups"


def fake_conv2d(x: Tensor, w: Tensor, bias: Tensor | None, *steps_and_algo: Any) -> Tensor:
    check_tensors(x=x, w=w, bias=bias)
    geometry = Geometry.of(*steps_and_algo[:-1])
    bias_shape = None if bias is None else tuple(bias.shape)
    return new_result(geometry.output_shape(tuple(x.shape), tuple(w.shape), bias_shape), x, w)


def real_conv2d(x: Tensor, w: Tensor, bias: Tensor | None, *steps_and_algo: Any) -> Tensor:
    y = fake_conv2d(x, w, bias, *steps_and_algo)
    *steps, algo = steps_and_algo
    return run_pass(Pass.forward, x.shape, w.shape, Geometry.of(*steps), (x, w), y, bias, algo)


def check_gradient(grad_y: Tensor, x_shape: Shape, w_shape: Shape, geometry: Geometry) -> None:
    y_shape = geometry.output_shape(x_shape, w_shape)
    if tuple(grad_y.shape) != y_shape:
        raise BadInput(f"grad_y has the shape {tuple(grad_y.shape)}, but y has {y_shape}")


def fake_dgrad(grad_y: Tensor, w: Tensor, x_shape: list[int], *steps: Any) -> Tensor:
    check_tensors(grad_y=grad_y, w=w)
    check_gradient(grad_y, tuple(x_shape), tuple(w.shape), Geometry.of(*steps))
    return new_result(tuple(x_shape), grad_y, w)


def real_dgrad(grad_y: Tensor, w: Tensor, x_shape: list[int], *steps: Any) -> Tensor:
    grad_x = fake_dgrad(grad_y, w, x_shape, *steps)
    return run_pass(Pass.dgrad, grad_x.shape, w.shape, Geometry.of(*steps), (grad_y, w), grad_x)


def fake_wgrad(x: Tensor, grad_y: Tensor, w_shape: list[int], *steps: Any) -> Tensor:
    check_tensors(x=x, grad_y=grad_y)
    check_gradient(grad_y, tuple(x.shape), tuple(w_shape), Geometry.of(*steps))
    return new_result(tuple(w_shape), x, grad_y)


def real_wgrad(x: Tensor, grad_y: Tensor, w_shape: list[int], *steps: Any) -> Tensor:
    grad_w = fake_wgrad(x, grad_y, w_shape, *steps)
    return run_pass(Pass.wgrad, x.shape, grad_w.shape, Geometry.of(*steps), (x, grad_y), grad_w)


def fake_bias_gradient(grad_y: Tensor) -> Tensor:
    check_tensors(grad_y=grad_y)
    if grad_y.dim() != 4:
        raise BadInput(f"grad_y has the shape {tuple(grad_y.shape)}; it must have four axes")
    return grad_y.new_empty(grad_y.shape[1])


def real_bias_gradient(grad_y: Tensor) -> Tensor:
    return run_bias_gradient(grad_y, fake_bias_gradient(grad_y))


def define(
    name: str, parameters: str, real: Callable[..., Tensor], fake: Callable[..., Tensor]
) -> Callable[..., Tensor]:
    # With exact strides, the compiler hands the real kernel the layout that the fake one saw.
    tags = torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides
    torch.library.define(f"warpbook::{name}", f"({parameters}) -> Tensor", tags=tags)
    torch.library.impl(f"warpbook::{name}", "default", real)  # a wrong device gets our message
    torch.library.register_fake(f"warpbook::{name}", fake)
    operator: Callable[..., Tensor] = getattr(torch.ops.warpbook, name).default
    return operator


conv2d = define(
    "conv2d", f"Tensor x, Tensor w, Tensor? bias, {STEPS}, str algo", real_conv2d, fake_conv2d
)
dgrad = define(
    "conv2d_dgrad", f"Tensor grad_y, Tensor w, SymInt[] x_shape, {STEPS}", real_dgrad, fake_dgrad
)
wgrad = define(
    "conv2d_wgrad", f"Tensor x, Tensor grad_y, SymInt[] w_shape, {STEPS}", real_wgrad, fake_wgrad
)
bias_gradient = define("bias_gradient", "Tensor grad_y", real_bias_gradient, fake_bias_gradient)
