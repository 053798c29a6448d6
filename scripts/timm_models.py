"""timm's side of nn/models/: the same networks, and the same seeded weights and images."""

import math
from typing import Any

TIMM_NAMES = {"mobilenet_v2": "mobilenetv2_100", "resnet50": "resnet50", "resnet18": "resnet18"}

# The libraries are imported late, so that --help needs none.
Model = Any
Tensor = Any


def random_bits(seed: int, indices: Any) -> Any:
    """As in common/random.hpp."""
    import numpy as np

    def scramble(bits: Any) -> Any:
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return bits ^ (bits >> np.uint64(31))

    steps = (np.array(indices, np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return scramble(scramble(np.array([seed], np.uint64)) + steps)


def random_signed(seed: int, shape: tuple[int, ...]) -> Tensor:
    """Uniform, from -1 to 1."""
    import numpy as np
    import torch

    top_bits = random_bits(seed, np.arange(math.prod(shape))) >> np.uint64(40)
    return torch.from_numpy(top_bits.astype(np.float32)).reshape(shape) / 2**23 - 1


def parameters_of(model: Model) -> dict[str, Tensor]:
    return {name: each for name, each in model.state_dict().items() if each.is_floating_point()}


def with_stand_in_weights(name: str, classes: int = 1000) -> Model:
    """This and the next function follow nn/models/stand_ins.cpp."""
    import timm

    model = timm.create_model(TIMM_NAMES[name], num_classes=classes).eval()
    for key, parameter in parameters_of(model).items():
        seed = 0
        for letter in key.encode():
            seed = int(random_bits(seed, [letter])[0])
        if parameter.dim() > 1:
            centre, spread = 0.0, math.sqrt(6 / parameter[0].numel())
        elif key.endswith("running_var"):
            centre, spread = 1.0, 0.25
        else:
            centre, spread = (0.8, 0.2) if key.endswith("weight") else (0.0, 0.05)
        parameter.copy_(centre + spread * random_signed(seed, parameter.shape))
    return model


def stand_in_images(batch: int, side: int) -> Tensor:
    return random_signed(1, (batch, 3, side, side)) + 2 * random_signed(2, (batch, 3, 1, 1))
