"""conv2d for NumPy arrays and DLPack tensors."""

from typing import TypeVar, cast

from . import _core
from ._geometry import Geometry, IntOrPair
from ._operands import SupportsDLPack, common_device, operand
from ._plans import Options, check_dtypes, data_type_for, on_device, plan_for

Array = TypeVar("Array", bound=SupportsDLPack)

DEFAULT_STREAM = 0


def conv2d(
    x: Array,
    w: SupportsDLPack,
    bias: SupportsDLPack | None = None,
    stride: IntOrPair = 1,
    padding: IntOrPair = 0,
    dilation: IntOrPair = 1,
    groups: int = 1,
    algo: str = "auto",
    *,
    tf32: bool = False,
    workspace_limit: float | None = None,
    contain_non_finite: bool = False,
) -> Array:
    """Convolves as PyTorch's conv2d does, and returns once the result is complete.

    NumPy arrays are copied to the device, and DLPack tensors are read where they lie.
    The result has the kind, the type and the layout of `x`.

    Args:
        x: (batch, channels, height, width), in float32, float16 or bfloat16.
        w: (filters, channels / groups, filter height, filter width), in the same type.
        bias: (filters,), in the same type.
        algo: "auto", or one of `warpbook.algorithms`.
        tf32: lets tensor cores multiply float32 with 10 bits of mantissa.
        workspace_limit: the most bytes of scratch memory to use.
        contain_non_finite: rules out Winograd and FFT, which spread an Inf or a NaN over a tile.

    Raises:
        BadInput: an argument, a shape, a type or a device makes no sense.
        Unsupported: `algo` cannot do this problem.
    """
    geometry = Geometry.of(stride, padding, dilation, groups)
    options = Options.of(algo, workspace_limit, contain_non_finite)
    tensors: dict[str, SupportsDLPack] = {"x": x, "w": w}
    if bias is not None:
        tensors["bias"] = bias
    device = common_device(tensors)

    with on_device(device):
        operands = {name: operand(name, tensor) for name, tensor in tensors.items()}
        images, weights, biases = operands["x"], operands["w"], operands.get("bias")
        check_dtypes({name: each.dtype for name, each in operands.items()})
        shape = geometry.output_shape(images.shape, weights.shape, biases.shape if biases else None)
        shared_layouts = [each for each in images.layouts if each in weights.layouts]
        layout = (shared_layouts or images.layouts)[0]
        problem = data_type_for(images.dtype, tf32), layout, images.shape, weights.shape, geometry
        plan = plan_for(device, _core.Pass.forward, *problem, options)

        output = images.allocate_like(shape)
        workspace = _core.Allocation(plan.workspace_bytes)
        plan.run(
            images.address_in(layout),
            weights.address_in(layout),
            biases.address_in(layout) if biases else 0,
            output.address,
            workspace.address,
            DEFAULT_STREAM,
        )
        # DLPack cannot tell an owner when we have finished reading, so we finish before we let go.
        _core.synchronize(DEFAULT_STREAM)
        return cast(Array, images.of_same_kind(output, shape, layout))
