"""How a filter moves over an image, and the shapes that follow from it."""

import operator
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from ._core import BadInput

Shape: TypeAlias = tuple[int, ...]
IntOrPair: TypeAlias = int | Sequence[int]


def integer(name: str, value: int) -> int:
    if not hasattr(value, "__index__"):
        raise BadInput(f"{name} is {value!r}; it must be an integer")
    return operator.index(value)


def pair(name: str, value: IntOrPair) -> tuple[int, int]:
    """As in PyTorch, one number stands for both the height and the width."""
    plain = value.tolist() if hasattr(value, "tolist") else value  # an array is no Sequence
    values = plain if isinstance(plain, Sequence) else (plain,)
    if len(values) not in (1, 2) or not all(hasattr(each, "__index__") for each in values):
        raise BadInput(f"{name} is {value!r}; it must be an integer or a pair of them")
    return operator.index(values[0]), operator.index(values[-1])


class Geometry(NamedTuple):
    stride: tuple[int, int]
    padding: tuple[int, int]
    dilation: tuple[int, int]
    groups: int

    @staticmethod
    def of(stride: IntOrPair, padding: IntOrPair, dilation: IntOrPair, groups: int) -> "Geometry":
        return Geometry(
            pair("stride", stride),
            pair("padding", padding),
            pair("dilation", dilation),
            integer("groups", groups),
        )

    def output_shape(self, x: Shape, w: Shape, bias: Shape | None = None) -> Shape:
        """Raises BadInput unless the shapes fit. torch.compile passes symbols for some sizes."""
        if len(x) != 4:
            raise BadInput(f"x has the shape {x}; it must be (batch, channels, height, width)")
        if len(w) != 4:
            raise BadInput(f"w has the shape {w}; it must be (filters, channels, height, width)")
        if self.groups < 1:
            raise BadInput(f"groups is {self.groups}; it must be at least 1")
        if x[1] != w[1] * self.groups:
            raise BadInput(
                f"x has {x[1]} channels, but w, of shape {w}, "
                f"takes {w[1] * self.groups} with groups={self.groups}"
            )
        if bias is not None and bias != (w[0],):
            raise BadInput(f"bias has the shape {bias}, but there are {w[0]} filters")
        return x[0], w[0], self._outputs_along(0, x[2], w[2]), self._outputs_along(1, x[3], w[3])

    def _outputs_along(self, axis: int, size: int, taps: int) -> int:
        if self.stride[axis] < 1:
            raise BadInput(f"stride is {self.stride}; it must be at least 1")
        if self.padding[axis] < 0:
            raise BadInput(f"padding is {self.padding}; it must not be negative")
        padded = size + 2 * self.padding[axis]
        span = self.dilation[axis] * (taps - 1) + 1
        if span > padded:
            raise BadInput(
                f"the filter spans {span} pixels in {('height', 'width')[axis]}, "
                f"but x has only {padded} with its padding"
            )
        return (padded - span) // self.stride[axis] + 1
