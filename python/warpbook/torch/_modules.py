"""nn.Conv2d on our kernels, and how to put it into a model that exists."""

import warnings
from typing import Any, TypeVar

from torch import Tensor, fx, nn
from torch.nn.utils import parametrize

from .._plans import check_algorithm
from ._functional import conv2d

Model = TypeVar("Model", bound=nn.Module)

fx.wrap("conv2d")  # a trace records the call, and does not enter it to meet its branches


class Conv2d(nn.Conv2d):
    """Takes nn.Conv2d's arguments, and `algo`, the algorithm of the forward pass."""

    algo: str = "auto"

    # nn.utils.skip_init looks for `device` in the signature.
    def __init__(self, *args: Any, algo: str = "auto", device: Any = None, **kwargs: Any) -> None:
        check_algorithm(algo)
        if device is not None:
            kwargs["device"] = device
        super().__init__(*args, **kwargs)
        self.algo = algo

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            input = nn.functional.pad(
                input, self._reversed_padding_repeated_twice, self.padding_mode
            )
            padding = (0, 0)
        return conv2d(
            input, weight, bias, self.stride, padding, self.dilation, self.groups, self.algo
        )

    def _get_name(self) -> str:
        return f"warpbook.{type(self).__name__}"  # so that print(model) shows what was swapped


def swap(model: Model, algo: str = "auto") -> Model:
    """Makes each nn.Conv2d in `model` run our kernels, and returns `model`.

    Only a layer's class changes, so its parameters, hooks and names stay, and an optimizer that
    holds them goes on working. A subclass may compute anything, and is left alone with a warning.
    """
    check_algorithm(algo)
    left_alone = []
    for name, layer in model.named_modules():
        if class_as_written(layer) is nn.Conv2d:
            layer.__class__ = our_class_for(layer)
        if isinstance(layer, Conv2d):
            layer.algo = algo
        elif isinstance(layer, nn.Conv2d):
            left_alone.append(f"{name or 'the model'} ({type(layer).__name__})")
    if left_alone:
        names = ", ".join(left_alone)
        warnings.warn(f"subclasses of nn.Conv2d keep PyTorch's kernels: {names}", stacklevel=2)
    elif not any(isinstance(layer, Conv2d) for layer in model.modules()):
        warnings.warn(f"{type(model).__name__} has no nn.Conv2d to swap", stacklevel=2)
    return model


# A parametrization, such as weight_norm, gives a layer a class of its own, which derives from the
# one that was written and holds a property for each parametrized tensor.


def class_as_written(layer: nn.Module) -> type:
    return type(layer).__bases__[0] if parametrize.is_parametrized(layer) else type(layer)


def our_class_for(layer: nn.Module) -> type[Conv2d]:
    if not parametrize.is_parametrized(layer):
        return Conv2d
    return type(type(layer).__name__, (Conv2d,), dict(vars(type(layer))))
