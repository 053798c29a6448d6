"""Prints operators.txt or training.txt. From this folder:

PYTHONPATH=../../primitives/data python make_framework.py operators|training
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from stored import print_case, print_heading, random_tensor


def spaced(*shape: int) -> Any:
    """Odd multiples of 3/128, all different. No finite difference of 1/256 then crosses a kink:
    zero, a tie in a window, or a hinge's margin of 1."""
    return (torch.randperm(128)[: math.prod(shape)].double().view(shape) - 63.5) * 3 / 64


def over_time(function: Callable[..., Any]) -> Callable[..., Any]:
    def timed(x: Any, *others: Any) -> Any:
        return function(x.flatten(0, 1), *others).unflatten(0, x.shape[:2])

    return timed


def operator(name: str, function: Callable[..., Any], *inputs: Any) -> None:
    """An input is a tensor, or a shape for one."""
    tensors = [spaced(*x) if isinstance(x, tuple) else x for x in inputs]
    y = function(*(x.clone() for x in tensors))
    fields: dict[str, Any] = {}
    for index, x in enumerate(tensors):
        fields |= {f"x{index}_shape": x.shape, f"x{index}": x}
    print_case(name, **fields, y_shape=y.shape, y=y)


def batch_norm(x: Any, scale: Any, shift: Any, mean: Any, variance: Any) -> Any:
    return F.batch_norm(x, mean, variance, scale, shift, training=True)


def pixel_hinge(x: Any, labels: Any) -> Any:
    return F.multi_margin_loss(x.movedim(1, -1).flatten(0, -2), labels.flatten())


def operators() -> None:
    images, film, vectors, series = (2, 3, 3, 2), (2, 2, 2, 2, 3), (3, 5), (2, 3, 4)
    operator("holder", torch.clone, images)
    operator("add", torch.add, images, images)
    operator("add/broadcast", torch.add, (2, 1, 3, 2), (1, 3, 3, 1))
    operator("add/time", torch.add, film, (1, 2, 2, 1, 3))
    operator("matrix product", F.linear, vectors, (4, 5), (4,))
    operator("matrix product/time", F.linear, series, (3, 4))
    convolution = partial(F.conv2d, padding=1)
    operator("convolution", convolution, images, (2, 3, 3, 3), (2,))
    operator("convolution/time", over_time(convolution), film, (3, 2, 3, 3))
    general = partial(F.conv2d, stride=(2, 1), padding=(0, 1), dilation=(1, 2), groups=2)
    operator("grouped convolution", general, (1, 4, 5, 3), (6, 2, 3, 2), (6,))
    overlapping = partial(F.max_pool2d, kernel_size=3, stride=2, padding=1)
    operator("max pool", overlapping, (2, 2, 4, 5))
    operator("max pool/time", over_time(overlapping), film)
    operator("average pool", partial(F.avg_pool2d, kernel_size=2, ceil_mode=True), (2, 2, 4, 5))
    operator("global average pool", lambda x: x.mean((-2, -1)), images)
    operator("global average pool/time", lambda x: x.mean((-2, -1)), film)
    for name, norm, shape, channels in [
        ("batch norm", batch_norm, images, 3),
        ("batch norm/vectors", batch_norm, (6, 2), 2),
        ("batch norm/time", over_time(batch_norm), film, 2),
    ]:
        each = (channels,)
        operator(name, norm, shape, each, each, each, spaced(channels).abs())
    operator("concatenate", lambda *x: torch.cat(x, 1), images, (2, 1, 3, 2), (2, 2, 3, 2))
    operator("concatenate/time", lambda *x: torch.cat(x, 2), film, (2, 2, 1, 2, 3))
    operator("concatenate first axis", lambda *x: torch.cat(x, 0), series, (1, 3, 4))
    operator("concatenate last axis", lambda *x: torch.cat(x, -1), images, (2, 3, 3, 1))
    operator("flatten", lambda x: x.flatten(-3), images)
    operator("flatten/time", lambda x: x.flatten(-3), film)
    operator("relu", F.relu, series)
    operator("relu6", F.relu6, spaced(*series) * 3)
    operator("leaky relu", partial(F.leaky_relu, negative_slope=0.25), vectors)
    operator("prelu", F.prelu, images, (3,))
    operator("prelu/one slope", F.prelu, vectors, (1,))
    operator("prelu/time", over_time(F.prelu), film, (2,))
    operator("sigmoid", torch.sigmoid, vectors)
    operator("tanh", torch.tanh, vectors)
    operator("gelu", F.gelu, vectors)
    operator("silu", F.silu, vectors)

    operator("mean squared error", F.mse_loss, vectors, vectors)
    operator("mean squared error/time", F.mse_loss, film, film)
    for name, loss in [("cross-entropy", F.cross_entropy), ("hinge", F.multi_margin_loss)]:
        operator(name, loss, (3, 35), torch.tensor([0, 34, 7]))  # more classes than a warp's lanes
        timed = partial(lambda f, x, labels: f(x.flatten(0, 1), labels.flatten()), loss)
        operator(name + "/time", timed, series, torch.randint(4, series[:2]))
    labels = torch.randint(3, (2, 1, 3, 2))
    operator("cross-entropy/pixels", lambda x, t: F.cross_entropy(x, t[:, 0]), images, labels)
    operator("hinge/pixels", pixel_hinge, images, labels)


def training() -> None:
    model = torch.nn.Sequential(
        torch.nn.Conv2d(1, 3, 3, padding=1, bias=False),
        torch.nn.BatchNorm2d(3),
        torch.nn.PReLU(3),
        torch.nn.MaxPool2d(2),
        torch.nn.Flatten(),
        torch.nn.Linear(12, 3),
    ).double()

    def tensors() -> dict[str, Any]:
        return {name: x for name, x in model.state_dict().items() if x.is_floating_point()}

    start = {name: x.clone() for name, x in model.state_dict().items()}
    images, labels = random_tensor(2, 4, 1, 4, 4), torch.randint(3, (2, 4))
    batches = {f"images{i}": images[i] for i in (0, 1)} | {f"labels{i}": labels[i] for i in (0, 1)}
    print_case("start", **batches, **tensors())

    sgd, rmsprop, adam = torch.optim.SGD, torch.optim.RMSprop, torch.optim.Adam
    for name, make in {
        "sgd": partial(sgd, lr=0.05),
        "momentum": partial(sgd, lr=0.02, momentum=0.9),
        "nesterov": partial(sgd, lr=0.02, momentum=0.9, nesterov=True),
        "rmsprop": partial(rmsprop, lr=0.005),
        "adam": partial(adam, lr=0.01),
        "momentum with decay": partial(sgd, lr=0.02, momentum=0.5, weight_decay=0.1),
        "rmsprop with decay": partial(rmsprop, lr=0.005, alpha=0.9, eps=0.01, weight_decay=0.1),
        "adam with decay": partial(adam, lr=0.01, betas=(0.8, 0.9), eps=0.01, weight_decay=0.1),
    }.items():
        model.load_state_dict(start)
        model.train()
        optimizer = make(model.parameters())
        losses = []
        for step in range(20):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(images[step % 2]), labels[step % 2])
            losses.append(loss.item())
            torch.autograd.backward(loss)
            optimizer.step()
        print_case(name, losses=losses, logits=model.eval()(images[0]), **tensors())


if __name__ == "__main__":
    print_heading("make_framework.py")
    {"operators": operators, "training": training}[sys.argv[1]]()
