"""The two dense orders that the kernels take. A shape is in PyTorch's order in both."""

from ._core import Layout
from ._geometry import Shape


def axes_as_stored(layout: Layout, rank: int = 4) -> tuple[int, ...]:
    """The outermost comes first. A bias has one axis, and so is the same in both layouts."""
    return (0, 2, 3, 1) if layout is Layout.nhwc and rank == 4 else tuple(range(rank))


def dense_strides(shape: Shape, layout: Layout) -> Shape:
    strides, step = [0] * len(shape), 1
    for axis in reversed(axes_as_stored(layout, len(shape))):
        strides[axis] = step
        step *= max(shape[axis], 1)
    return tuple(strides)


def layouts_that_fit(shape: Shape, strides: Shape) -> list[Layout]:
    """Both may, as they do for 1×1 filters: an axis of one element can have any stride."""

    def fits(layout: Layout) -> bool:
        axes = zip(shape, strides, dense_strides(shape, layout), strict=True)
        return all(size == 1 or stride == dense for size, stride, dense in axes)

    return [layout for layout in Layout if 0 in shape or fits(layout)]
