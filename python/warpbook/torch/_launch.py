"""Runs the library's kernels on PyTorch's tensors, streams and memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._core import BadInput, DataType, Layout, Pass, backend
from .._geometry import Geometry, Shape
from .._plans import Options, check_dtypes, data_type_for, on_device, plan_for

MEMORY_FORMATS = {Layout.nchw: torch.contiguous_format, Layout.nhwc: torch.channels_last}

# Where PyTorch's own convolution on this kind of device looks for its TF32 flag.
SETTINGS: Any = torch.backends.cudnn if backend == "cuda" else torch.backends.mkldnn


def is_channels_last(tensor: Tensor) -> bool:
    """Whether its axes nest as NHWC, gaps allowed. One that is also contiguous, as 1×1 filters
    are, counts as NCHW, where PyTorch would go by the strides of its axes of one element."""
    if tensor.is_contiguous():
        return False
    span = 1
    for axis in (1, 3, 2):
        if tensor.stride(axis) < span:
            return False
        span = tensor.stride(axis) * tensor.size(axis)
    return tensor.stride(1) < span <= tensor.stride(0)


def layout_for(*tensors: Tensor) -> Layout:
    return Layout.nhwc if any(is_channels_last(each) for each in tensors) else Layout.nchw


def new_result(shape: Shape, first: Tensor, second: Tensor) -> Tensor:
    """Real and fake kernels both allocate here, so they cannot disagree about strides."""
    memory_format = MEMORY_FORMATS[layout_for(first, second)]
    return torch.empty(shape, dtype=first.dtype, device=first.device, memory_format=memory_format)


def check_tensors(**tensors: Tensor | None) -> None:
    """Raises BadInput unless the tensors have one type and one device, and ones that we take."""
    given = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    (first, device), *others = ((name, tensor.device) for name, tensor in given.items())
    if device.type not in (backend, "meta"):
        raise BadInput(f"{first} is on {device}, but warpbook was built for {backend}")
    for name, other in others:
        if other != device:
            raise BadInput(f"{name} is on {other}, but {first} is on {device}")
    check_dtypes({name: dtype_name(tensor) for name, tensor in given.items()})


def dtype_name(tensor: Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def data_type_of(tensor: Tensor) -> DataType:
    return data_type_for(dtype_name(tensor), tf32=SETTINGS.conv.fp32_precision == "tf32")


def enqueue(run: Callable[[int, int], None], workspace_bytes: int, device: torch.device) -> None:
    """Calls `run(workspace, stream)`. On a GPU it returns at once, and the workspace may be freed:
    PyTorch's allocator gives it only to work that comes later on the same stream."""
    workspace = torch.empty(workspace_bytes, dtype=torch.uint8, device=device)
    if backend == "cuda":
        with on_device(device.index):
            run(workspace.data_ptr(), torch.cuda.current_stream(device).cuda_stream)
    else:
        run(workspace.data_ptr(), 0)
        _core.synchronize(0)  # the simulator runs nothing until then


def run_pass(
    conv_pass: Pass,
    x_shape: Shape,
    w_shape: Shape,
    geometry: Geometry,
    operands: tuple[Tensor, Tensor],
    result: Tensor,
    bias: Tensor | None = None,
    algo: str = "auto",
) -> Tensor:
    """Fills `result`, which `new_result` made from the same operands."""
    index, data_type, layout = result.device.index or 0, data_type_of(result), layout_for(*operands)
    plan = plan_for(index, conv_pass, data_type, layout, x_shape, w_shape, geometry, Options(algo))
    if x_shape[0] == 0:  # wgrad would call cudaMemset, which the simulator keeps to its own memory
        return result.zero_()
    first, second = (each.contiguous(memory_format=MEMORY_FORMATS[layout]) for each in operands)
    bias = None if bias is None else bias.contiguous()
    addresses = (0 if each is None else each.data_ptr() for each in (first, second, bias, result))
    enqueue(partial(plan.run, *addresses), plan.workspace_bytes, result.device)
    return result


def run_bias_gradient(grad_y: Tensor, result: Tensor) -> Tensor:
    layout = layout_for(grad_y)
    grad_y = grad_y.contiguous(memory_format=MEMORY_FORMATS[layout])
    images = tuple(grad_y.shape), data_type_of(grad_y), layout
    with on_device(result.device.index or 0):  # the split of the sum depends on the GPU
        workspace_bytes = _core.bias_gradient_workspace_bytes(*images)
    run = partial(_core.bias_gradient, *images, grad_y.data_ptr(), result.data_ptr())
    enqueue(run, workspace_bytes, result.device)
    return result
