"""The operators' derivatives.

A convolution is linear in x and in w, so the derivatives of each pass are the other two passes.
That gives gradients of gradients too, as a GAN's gradient penalty needs.
"""

from typing import Any, TypeAlias

import torch
from torch import Tensor

from ._operators import bias_gradient, conv2d, dgrad, wgrad

Gradients: TypeAlias = tuple[Tensor | None, ...]

NONE_FOR_THE_REST = (None,) * 5  # four for the geometry, and one for the algorithm or a shape


def save_operands(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    """Each operand is needed only for the other's gradient, so a frozen layer keeps no input."""
    first, second = inputs[:2]
    ctx.save_for_backward(
        first if second.requires_grad else None, second if first.requires_grad else None
    )
    ctx.shapes = first.shape, second.shape
    ctx.steps = inputs[3:7]


def conv2d_backward(ctx: Any, grad_y: Tensor) -> Gradients:
    (x, w), (x_shape, w_shape), needs = ctx.saved_tensors, ctx.shapes, ctx.needs_input_grad
    return (
        dgrad(grad_y, w, x_shape, *ctx.steps) if needs[0] else None,
        wgrad(x, grad_y, w_shape, *ctx.steps) if needs[1] else None,
        bias_gradient(grad_y) if needs[2] else None,
        *NONE_FOR_THE_REST,
    )


def dgrad_backward(ctx: Any, like_x: Tensor) -> Gradients:
    (grad_y, w), (_, w_shape), needs = ctx.saved_tensors, ctx.shapes, ctx.needs_input_grad
    return (
        conv2d(like_x, w, None, *ctx.steps, "auto") if needs[0] else None,
        wgrad(like_x, grad_y, w_shape, *ctx.steps) if needs[1] else None,
        *NONE_FOR_THE_REST,
    )


def wgrad_backward(ctx: Any, like_w: Tensor) -> Gradients:
    (x, grad_y), (x_shape, _), needs = ctx.saved_tensors, ctx.shapes, ctx.needs_input_grad
    return (
        dgrad(grad_y, like_w, x_shape, *ctx.steps) if needs[0] else None,
        conv2d(x, like_w, None, *ctx.steps, "auto") if needs[1] else None,
        *NONE_FOR_THE_REST,
    )


def save_shape(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
    ctx.shape = inputs[0].shape


def bias_gradient_backward(ctx: Any, like_bias: Tensor) -> Tensor:
    return like_bias[:, None, None].expand(ctx.shape)


register = torch.library.register_autograd
register("warpbook::conv2d", conv2d_backward, setup_context=save_operands)
register("warpbook::conv2d_dgrad", dgrad_backward, setup_context=save_operands)
register("warpbook::conv2d_wgrad", wgrad_backward, setup_context=save_operands)
register("warpbook::bias_gradient", bias_gradient_backward, setup_context=save_shape)
