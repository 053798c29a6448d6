import pytest
import torch
from support import (
    BOUNDS,
    DEVICE,
    NCHW,
    NHWC,
    TF32_BOUND,
    Convolutions,
    allow_tf32,
    error,
    in_float64,
    random,
    reference,
    worth_tensor_cores,
)

from warpbook.torch import conv2d

FP32 = BOUNDS[torch.float32]
both_layouts = pytest.mark.parametrize("memory_format", [NCHW, NHWC], ids=["nchw", "nhwc"])

LAYERS = {
    "3x3": ((2, 8, 6, 5), (8, 8, 3, 3), {"padding": 1}),
    "strided 1x1": ((2, 8, 7, 7), (16, 8, 1, 1), {"stride": 2}),
    "uneven": ((1, 4, 9, 8), (6, 2, 2, 3), {"stride": (2, 1), "dilation": (1, 2), "groups": 2}),
    "depthwise": ((2, 8, 6, 6), (8, 1, 3, 3), {"padding": 1, "groups": 8}),
}


def output_and_gradients(function, tensors, grad_y, **arguments):
    tensors = [tensor.detach().requires_grad_() for tensor in tensors]
    y = function(*tensors, **arguments)
    return y, *torch.autograd.grad(y, tensors, grad_y)


@both_layouts
@pytest.mark.parametrize(
    ("layer", "dtype"),
    [*((name, torch.float32) for name in LAYERS), ("3x3", torch.float16), ("3x3", torch.bfloat16)],
    ids=str,
)
def test_gradients_match_pytorchs(layer, dtype, memory_format):
    x_shape, w_shape, arguments = LAYERS[layer]
    like = {"dtype": dtype, "memory_format": memory_format}
    tensors = random(*x_shape, **like), random(*w_shape, **like), random(w_shape[0], dtype=dtype)
    grad_y = random(*reference(*tensors, **arguments).shape, **like)

    ours = output_and_gradients(conv2d, tensors, grad_y, **arguments)
    exact = output_and_gradients(
        torch.conv2d, map(in_float64, tensors), in_float64(grad_y), **arguments
    )
    for name, actual, expected in zip(("y", "dx", "dw", "db"), ours, exact, strict=True):
        assert error(actual, expected) <= 3 * BOUNDS[dtype], name  # tripled for so few values
    assert all(each.is_contiguous(memory_format=memory_format) for each in ours[:3])


def test_gradients_of_gradients():
    def penalty_gradients(function, tensors):
        tensors = [tensor.detach().requires_grad_() for tensor in tensors]
        loss = function(*tensors, stride=2).square().sum()
        gradients = torch.autograd.grad(loss, tensors, create_graph=True)
        return torch.autograd.grad(sum(each.square().sum() for each in gradients), tensors)

    tensors = random(1, 2, 6, 5), random(3, 2, 3, 3), random(3)
    ours = penalty_gradients(conv2d, tensors)
    exact = penalty_gradients(torch.conv2d, map(in_float64, tensors))
    assert all(error(a, b) <= FP32 for a, b in zip(ours, exact, strict=True))


@pytest.mark.parametrize(
    ("learning", "operator"), [(0, "conv2d_dgrad"), (1, "conv2d_wgrad"), (2, "bias_gradient")]
)
def test_only_the_needed_gradient_is_computed(learning, operator):
    tensors = random(1, 2, 4, 4), random(2, 2, 3, 3), random(2)
    tensors[learning].requires_grad_()
    with Convolutions() as ran:
        conv2d(*tensors).sum().backward()
    assert ran.names == ["conv2d", operator]


def test_any_strides_and_mixed_layouts():
    x, bias = random(2, 3, 6, 12)[..., ::2], random(8)[::2]
    w = random(4, 3, 3, 3, memory_format=NHWC)
    y = conv2d(x, w, bias)
    assert y.is_contiguous(memory_format=NHWC)
    assert error(y, reference(x, w, bias)) <= FP32


def test_only_axes_in_the_order_of_nhwc_give_channels_last():
    w = random(4, 3, 3, 3)
    assert conv2d(random(6, 2, 6, 3).permute(1, 3, 0, 2), w).is_contiguous()
    some_channels = random(2, 6, 6, 6, memory_format=NHWC)[:, :3]
    assert conv2d(some_channels, w).is_contiguous(memory_format=NHWC)


def test_an_empty_batch_has_gradients_of_zero():
    tensors = random(0, 2, 4, 4), random(3, 2, 3, 3), random(3)
    y, grad_x, grad_w, grad_bias = output_and_gradients(conv2d, tensors, random(0, 3, 2, 2))
    assert y.shape == (0, 3, 2, 2) and grad_x.shape == (0, 2, 4, 4)
    assert not grad_w.any() and not grad_bias.any()


def test_pytorchs_tf32_flag_is_followed():
    x, w = worth_tensor_cores()
    exact = conv2d(x, w, algo="implicit_gemm")
    allow_tf32(True)
    rounded = conv2d(x, w, algo="implicit_gemm")
    assert error(exact, reference(x, w)) <= FP32 < error(rounded, reference(x, w)) <= TF32_BOUND


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_autocast(dtype):
    x, w, bias = random(1, 8, 6, 6), random(8, 8, 3, 3).requires_grad_(), random(8)
    with torch.autocast(DEVICE, dtype):
        y = conv2d(x, w, bias)
        assert torch.is_autocast_enabled(DEVICE)
    y.sum().backward()
    assert (y.dtype, w.grad.dtype) == (dtype, torch.float32)
    assert error(y, reference(x.to(dtype), w.to(dtype), bias.to(dtype))) <= BOUNDS[dtype]
    expected = torch.nn.grad.conv2d_weight(in_float64(x), w.shape, torch.ones(y.shape).double())
    assert error(w.grad, expected) <= 2 * BOUNDS[dtype]  # x was rounded, and so is the result


@both_layouts
@pytest.mark.parametrize("name", ["conv2d", "conv2d_dgrad", "conv2d_wgrad", "bias_gradient"])
def test_opcheck(name, memory_format):
    x, w, grad_y = (
        random(*shape, memory_format=memory_format).requires_grad_()
        for shape in [(2, 4, 5, 6), (4, 2, 3, 3), (2, 4, 3, 4)]
    )
    steps = (2, 1), (1, 0), (1, 1), 2
    arguments = {
        "conv2d": (x, w, random(4).requires_grad_(), *steps, "auto"),
        "conv2d_dgrad": (grad_y, w, list(x.shape), *steps),
        "conv2d_wgrad": (x, grad_y, list(w.shape), *steps),
        "bias_gradient": (grad_y,),
    }
    verdicts = torch.library.opcheck(getattr(torch.ops.warpbook, name).default, arguments[name])
    assert set(verdicts.values()) == {"SUCCESS"}
