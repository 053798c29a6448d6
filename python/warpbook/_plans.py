"""From a problem to the plan that computes it, on the right device."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

from . import _core
from ._core import BadInput, DataType, Layout, NeedsOtherHardware, Pass, algorithms
from ._geometry import Geometry, Shape

DATA_TYPES = {"float32": DataType.fp32, "float16": DataType.fp16, "bfloat16": DataType.bf16}

PIP_ADVICE = (
    "From Python, build the package again from its checkout or its address. To run without a GPU:\n"
    "  WARPBOOK_BACKEND=cpu pip install --force-reinstall --no-deps --no-cache-dir SOURCE\n"
    "With WARPBOOK_BACKEND=cuda, that builds for this machine's GPU."
)


class Options(NamedTuple):
    algo: str = "auto"
    workspace_limit: int | None = None
    contain_non_finite: bool = False

    @staticmethod
    def of(algo: str, workspace_limit: float | None, contain_non_finite: bool) -> "Options":
        check_algorithm(algo)
        limit = None if workspace_limit is None else whole_bytes(workspace_limit)
        return Options(algo, limit, bool(contain_non_finite))


def check_algorithm(algo: str) -> None:
    if algo not in ("auto", *algorithms):
        raise BadInput(f"there is no algorithm {algo!r}; there are auto, {', '.join(algorithms)}")


def whole_bytes(limit: object) -> int:
    if not (isinstance(limit, Real) and float(limit) >= 0):
        raise BadInput(f"workspace_limit is {limit!r}; it must be a number, and not negative")
    return int(min(float(limit), sys.maxsize))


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
def advising_pip() -> Iterator[None]:
    """The library's own advice is for a checkout, which a user of the package may not have."""
    try:
        yield
    except NeedsOtherHardware as error:
        if PIP_ADVICE not in str(error):
            error.args = (f"{error}\n{PIP_ADVICE}",)
        raise


def current_device() -> int:
    with advising_pip():
        return _core.current_device()


@contextmanager
def on_device(index: int) -> Iterator[None]:
    with advising_pip():
        previous = _core.current_device()
        # Even if it is current: a new thread, such as autograd's, has no context until it says so.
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
    with on_device(device):
        return _core.make_plan(conv_pass, data_type, layout, x, w, *geometry, *options)
