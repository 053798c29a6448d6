"""Prints one of the files of PyTorch's results for the element-wise primitives and pooling.

python3 make_pytorch_elementwise.py pointwise > pytorch_pointwise.txt
python3 make_pytorch_elementwise.py pooling > pytorch_pooling.txt
"""

import sys
from math import inf, nan
from typing import Any, NamedTuple

import torch
from stored import print_case, print_heading, random_tensor
from torch.nn import functional

SLOPE = 0.25
NONLINEARITIES = {
    "relu": functional.relu,
    "relu6": functional.relu6,
    "leaky_relu": lambda x: functional.leaky_relu(x, SLOPE),
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "gelu": functional.gelu,
    "silu": functional.silu,
}
ARITHMETIC = ("add", "subtract", "multiply", "divide", "maximum", "minimum")


def gradient(y: Any, x: Any, dy: Any) -> Any:
    return torch.autograd.grad(y, x, dy)[0]


def print_pointwise() -> None:
    x = torch.tensor([0, -0.0, 6, inf, -inf, nan, 100, -100, 2**-10, 0.5, -1.25, 3, -4.5]).double()
    dy = random_tensor(len(x))
    for name, function in NONLINEARITIES.items():
        # One at a time: for ReLU6 at NaN, the CPU's vector code differs from its scalar code, which
        # is what PyTorch does on a GPU.
        each = [value.clone().requires_grad_() for value in x]
        y = [function(value) for value in each]
        dx = list(map(gradient, y, each, dy))
        print_case(name, slope=SLOPE, x=x, y=torch.stack(y), dy=dy, dx=torch.stack(dx))

    x = random_tensor(2, 3, 1, 3)
    x[0, 0, 0] = torch.tensor([0, nan, -inf])
    slopes, dy = random_tensor(3), random_tensor(*x.shape)
    y = functional.prelu(x.requires_grad_(), slopes)
    print_case("prelu", shape=x.shape, x=x, slopes=slopes, y=y, dy=dy, dx=gradient(y, x, dy))

    a = torch.tensor([0, inf, nan, -1.5]).double().reshape(2, 1, 2, 1)
    b = torch.tensor([0, inf, nan, -inf, 2, -3]).double().reshape(3, 1, 2)
    results = {name: getattr(torch, name)(a, b) for name in ARITHMETIC}
    print_case("arithmetic", a_shape=a.shape, b_shape=b.shape, a=a, b=b, **results)

    a, b = random_tensor(2, 1, 3), random_tensor(2, 2, 3)
    print_case("concatenate", outer=2, a=a, b=b, whole=torch.cat([a, b], 1))


class Pool(NamedTuple):
    name: str
    size: tuple[int, int]
    window: tuple[int, int]
    stride: tuple[int, int]
    padding: tuple[int, int] = (0, 0)
    ceil_mode: bool = False
    dilation: tuple[int, int] = (1, 1)


POOLS = [
    Pool("ragged", (5, 5), (2, 2), (2, 2)),
    Pool("padded", (5, 6), (3, 3), (2, 2), (1, 1)),
    Pool("same size", (3, 4), (3, 3), (1, 1), (1, 1)),
    Pool("overhanging", (6, 4), (3, 3), (2, 2), (1, 0), ceil_mode=True),
    Pool("last window dropped", (3, 5), (2, 1), (2, 3), (1, 0), ceil_mode=True),
    Pool("smaller than the window", (2, 2), (3, 3), (2, 2), ceil_mode=True),
    Pool("dilated", (6, 5), (2, 3), (1, 2), (1, 1), dilation=(3, 2)),
    Pool("global", (2, 3), (2, 3), (1, 1)),
]


def print_pool(pool: Pool, kind: str, x: Any, include_pad: bool = True) -> None:
    x = x.clone().requires_grad_()
    common = (x, pool.window, pool.stride, pool.padding)
    if kind == "max":
        y = functional.max_pool2d(*common, pool.dilation, pool.ceil_mode)
    else:
        y = functional.avg_pool2d(*common, pool.ceil_mode, include_pad)
    dy = random_tensor(*y.shape)
    sizes = [*pool.window, *pool.stride, *pool.padding, *pool.dilation, pool.ceil_mode, include_pad]
    tensors = {"x": x, "y": y, "dy": dy, "dx": gradient(y, x, dy)}
    print_case(f"{kind} {pool.name}", input=x.shape, output=y.shape, sizes=sizes, **tensors)


def print_pooling() -> None:
    awkward = torch.tensor([-inf, -inf, -inf, -inf, 1, 1, 1, nan]).double()
    for pool in POOLS:
        x = random_tensor(1, 1, *pool.size)
        print_pool(pool, "max", torch.cat([x, awkward[torch.randint(len(awkward), x.shape)]], 1))
        if pool.dilation == (1, 1):
            print_pool(pool, "average", x)
            if pool.padding != (0, 0):
                print_pool(pool, "average", x, include_pad=False)


if __name__ == "__main__":
    print_heading("make_pytorch_elementwise.py")
    {"pointwise": print_pointwise, "pooling": print_pooling}[sys.argv[1]]()
