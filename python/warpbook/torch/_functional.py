"""conv2d with the arguments of torch.nn.functional.conv2d."""

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from .._core import BadInput, Unsupported
from .._geometry import IntOrPair, integer, pair
from .._plans import check_algorithm
from . import _operators


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: IntOrPair = 1,
    padding: IntOrPair | str = 0,
    dilation: IntOrPair = 1,
    groups: int = 1,
    algo: str = "auto",
) -> Tensor:
    """torch.nn.functional.conv2d on our kernels. `algo` is for this pass; gradients use "auto"."""
    if input.dim() == 3:
        return conv2d(input[None], weight, bias, stride, padding, dilation, groups, algo)[0]
    check_algorithm(algo)
    refuse_tangents(input, weight, bias)
    stride, dilation = pair("stride", stride), pair("dilation", dilation)
    if isinstance(padding, str):
        input, padding = resolve_padding(padding, input, weight, stride, dilation)
    padding, groups = pair("padding", padding), integer("groups", groups)
    return _operators.conv2d(input, weight, bias, stride, padding, dilation, groups, algo)


def refuse_tangents(*tensors: Tensor | None) -> None:
    """torch.library would drop them, and the derivative would silently be zero."""
    for tensor in tensors:
        if tensor is None:
            continue
        if unpack_dual(tensor).tangent is not None:  # type: ignore[no-untyped-call]
            raise Unsupported("warpbook's convolution has no forward-mode derivative")


def resolve_padding(
    name: str, input: Tensor, weight: Tensor, stride: tuple[int, int], dilation: tuple[int, int]
) -> tuple[Tensor, tuple[int, int]]:
    """The kernels pad both sides alike, so an odd pixel of "same" is added to the input here."""
    if name not in ("same", "valid"):
        raise BadInput(f"padding is {name!r}; the only names are 'same' and 'valid'")
    if name == "valid" or weight.dim() != 4:  # the operator will say what is wrong with the weight
        return input, (0, 0)
    if stride != (1, 1):
        raise BadInput(f"padding='same' needs a stride of 1, not {stride}")
    rows, columns = dilation[0] * (weight.shape[2] - 1), dilation[1] * (weight.shape[3] - 1)
    if rows % 2 or columns % 2:
        input = torch.nn.functional.pad(input, (0, columns % 2, 0, rows % 2))
    return input, (rows // 2, columns // 2)
