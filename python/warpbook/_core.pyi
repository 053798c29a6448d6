"""The library's calls, on the current device. An address of 0 is a null pointer."""

from collections.abc import Sequence
from enum import Enum
from typing import Final, Literal, TypeAlias

_Address: TypeAlias = int
_Stream: TypeAlias = int  # a cudaStream_t; 0 is the default stream
_Sizes: TypeAlias = Sequence[int]  # four, in PyTorch's order whatever the layout

backend: Final[Literal["cpu", "cuda"]]
algorithms: Final[tuple[str, ...]]

class BadInput(ValueError):
    """An argument, a shape, a type or a device makes no sense."""

class Unsupported(NotImplementedError):
    """The problem is sound, but the algorithm that was asked for cannot do it."""

class NeedsOtherHardware(RuntimeError):
    """There is no GPU, or not one that this build can run on."""

class Pass(Enum):
    forward = 0
    dgrad = 1
    wgrad = 2

class DataType(Enum):
    fp32 = 0
    tf32 = 1
    fp16 = 2
    bf16 = 3

class Layout(Enum):
    nchw = 0
    nhwc = 1

def current_device() -> int: ...
def set_device(index: int, /) -> None: ...
def synchronize(stream: _Stream, /) -> None: ...

class Allocation:
    """Device memory. Its copies use the default stream."""

    def __init__(self, size: int, /) -> None: ...
    @property
    def address(self) -> _Address: ...
    def upload(self, source: _Address, /) -> None: ...
    def download(self, target: _Address, /) -> None: ...
    def as_dlpack(self, shape: _Sizes, strides: _Sizes, data_type: DataType, /) -> object: ...

class Borrowed:
    """The tensor in a DLPack capsule. Its strides count elements."""

    def __init__(self, capsule: object, /) -> None: ...
    @property
    def address(self) -> _Address: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...

class Plan:
    @property
    def workspace_bytes(self) -> int: ...
    def run(
        self,
        input: _Address,
        weights: _Address,
        bias: _Address,
        output: _Address,
        workspace: _Address,
        stream: _Stream,
        /,
    ) -> None:
        """Only enqueues. For dgrad the input is dy, and for wgrad the weights are dy."""

def make_plan(
    conv_pass: Pass,
    data_type: DataType,
    layout: Layout,
    x_shape: _Sizes,
    w_shape: _Sizes,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    groups: int,
    algo: str,
    workspace_limit: int | None,
    contain_non_finite: bool,
    /,
) -> Plan: ...
def bias_gradient_workspace_bytes(shape: _Sizes, data_type: DataType, layout: Layout, /) -> int: ...
def bias_gradient(
    shape: _Sizes,
    data_type: DataType,
    layout: Layout,
    grad_output: _Address,
    grad_bias: _Address,
    workspace: _Address,
    stream: _Stream,
    /,
) -> None: ...
def change_layout(
    shape: _Sizes,
    data_type: DataType,
    source_layout: Layout,
    source: _Address,
    target_layout: Layout,
    target: _Address,
    /,
) -> None:
    """Enqueues a copy on the default stream."""
