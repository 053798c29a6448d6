"""From a problem to the plan that computes it, on the right device."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from . import _core
from ._core import BadInput, DataType, Layout, Pass
from ._geometry import Geometry, Shape

DATA_TYPES = {"float32": DataType.fp32, "float16": DataType.fp16, "bfloat16": DataType.bf16}


class Options(NamedTuple):
    algo: str = "auto"
    workspace_limit: int | None = None
    contain_non_finite: bool = False


def check_dtypes(dtypes: dict[str, str]) -> None:
    """`dtypes` gives each tensor's name and the name of its type."""
    (first, dtype), *others = dtypes.items()
    if dtype not in DATA_TYPES:
        raise BadInput(f"{first} is {dtype}; it must be one of {', '.join(DATA_TYPES)}")
    for name, other in others:
        if other != dtype:
            raise BadInput(f"{name} is {other}, but {first} is {dtype}")


def data_type_for(dtype: str, tf32: bool) -> DataType:
    return DataType.tf32 if tf32 and dtype == "float32" else DATA_TYPES[dtype]


@contextmanager
def on_device(index: int) -> Iterator[None]:
    previous = _core.current_device()
    # Even if it is current: a new thread, such as autograd's, has no context until it says this.
    _core.set_device(index)
    try:
        yield
    finally:
        if previous != index:
            _core.set_device(previous)


@lru_cache(maxsize=4096)  # bounded, for programs whose every image has another size
def plan_for(
    device: int,
    conv_pass: Pass,
    data_type: DataType,
    layout: Layout,
    x: Shape,
    w: Shape,
    geometry: Geometry,
    options: Options,
) -> _core.Plan:
    if options.workspace_limit is not None and options.workspace_limit < 0:
        raise BadInput(f"workspace_limit is {options.workspace_limit}; it must not be negative")
    with on_device(device):
        return _core.make_plan(conv_pass, data_type, layout, x, w, *geometry, *options)
