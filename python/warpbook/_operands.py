"""Brings a tensor of any library to the kernels, and takes the result back to that library."""

import math
import sys
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Allocation, BadInput, Layout, backend
from ._geometry import Shape
from ._layouts import axes_as_stored, dense_strides, layouts_that_fit
from ._plans import DATA_TYPES, current_device

# DLPack's numbers for kinds of memory: ordinary and pinned, and a GPU's own and managed.
DLPACK_DEVICES = {1: "cpu", 3: "cpu", 2: "cuda", 13: "cuda"}
# Its number for CUDA's default stream, on which conv2d runs. Host memory has no streams.
DLPACK_STREAM = 1 if backend == "cuda" else None
DLPACK_VERSION = (1, 0)


@runtime_checkable
class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


def common_device(tensors: dict[str, SupportsDLPack]) -> int:
    """NumPy's arrays have no say, since they are copied to wherever the others lie."""
    indices = {}
    for name, tensor in tensors.items():
        if isinstance(tensor, np.ndarray):
            continue
        if not isinstance(tensor, SupportsDLPack):
            kind = type(tensor).__name__
            raise TypeError(f"{name} is a {kind}; it must be a NumPy array or a DLPack tensor")
        code, index = tensor.__dlpack_device__()
        place = DLPACK_DEVICES.get(code, f"DLPack's device type {int(code)}")
        if place != backend:
            raise BadInput(f"{name} is on {place}, but warpbook was built for {backend}")
        indices[name] = index if backend == "cuda" else 0
    if len(set(indices.values())) > 1:
        raise BadInput(f"the tensors must be on one GPU, but theirs are {indices}")
    return next(iter(indices.values())) if indices else current_device()


class HostOperand:
    """A NumPy array with any strides, which is copied to the device."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = np.asarray(array, array.dtype.newbyteorder("="))
        self.shape: Shape = array.shape
        self.dtype = array.dtype.name
        strides = tuple(stride // max(array.itemsize, 1) for stride in array.strides)
        self.layouts = layouts_that_fit(self.shape, strides) or list(Layout)

    def address_in(self, layout: Layout) -> int:
        stored = np.ascontiguousarray(
            self._array.transpose(axes_as_stored(layout, len(self.shape)))
        )
        self._copy = Allocation(stored.nbytes)
        self._copy.upload(stored.ctypes.data)
        return self._copy.address

    def allocate_like(self, shape: Shape) -> Allocation:
        return Allocation(math.prod(shape) * self._array.itemsize)

    def of_same_kind(self, values: Allocation, shape: Shape, layout: Layout) -> Any:
        axes = axes_as_stored(layout)
        stored = np.empty([shape[axis] for axis in axes], self._array.dtype)
        values.download(stored.ctypes.data)
        return stored.transpose(np.argsort(axes))


class DeviceOperand:
    """A DLPack tensor, which is read where it lies."""

    def __init__(self, name: str, tensor: SupportsDLPack) -> None:
        self._tensor = tensor
        self._borrowed = _core.Borrowed(capsule_of(tensor))
        self.shape, self.dtype = self._borrowed.shape, self._borrowed.dtype
        self.layouts = layouts_that_fit(self.shape, self._borrowed.strides)
        self._element_bytes = 4 if self.dtype == "float32" else 2
        if not self.layouts:
            raise BadInput(
                f"{name} has the shape {self.shape} and the strides {self._borrowed.strides}; "
                "a DLPack tensor must be contiguous or channels-last"
            )
        if self.dtype in DATA_TYPES and self._borrowed.address % self._element_bytes:
            raise BadInput(f"{name}'s address is no multiple of the size of its elements")

    def address_in(self, layout: Layout) -> int:
        """Only weights that are stored unlike x are copied."""
        source = self._borrowed.address
        if layout in self.layouts:
            return source
        self._copy = self.allocate_like(self.shape)
        data_type = DATA_TYPES[self.dtype]
        target = self._copy.address
        _core.change_layout(self.shape, data_type, self.layouts[0], source, layout, target)
        return target

    def allocate_like(self, shape: Shape) -> Allocation:
        return Allocation(math.prod(shape) * self._element_bytes)

    def of_same_kind(self, values: Allocation, shape: Shape, layout: Layout) -> Any:
        result = values.as_dlpack(shape, dense_strides(shape, layout), DATA_TYPES[self.dtype])
        library = library_of(self._tensor)
        return library.from_dlpack(result) if library else result


def operand(name: str, tensor: SupportsDLPack) -> HostOperand | DeviceOperand:
    return HostOperand(tensor) if isinstance(tensor, np.ndarray) else DeviceOperand(name, tensor)


def capsule_of(tensor: SupportsDLPack) -> object:
    """Told our stream, the tensor's library makes it wait for whatever still writes the tensor."""
    try:
        return tensor.__dlpack__(stream=DLPACK_STREAM, max_version=DLPACK_VERSION)
    except TypeError:  # a library from before DLPack 1.0
        return tensor.__dlpack__(stream=DLPACK_STREAM)


def library_of(tensor: object) -> Any:
    """The module whose from_dlpack makes tensors of this kind, or None."""
    if hasattr(tensor, "__array_namespace__"):
        return tensor.__array_namespace__()
    packages = (sys.modules.get(kind.__module__.split(".")[0]) for kind in type(tensor).__mro__)
    return next((package for package in packages if hasattr(package, "from_dlpack")), None)
