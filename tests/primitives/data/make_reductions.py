"""python make_reductions.py reduce|softmax|norm > reduce.txt, softmax.txt or norm.txt"""

import math
import sys

import torch.nn.functional as F
from stored import print_case, print_heading, random_tensor


def reductions() -> None:
    plain = random_tensor(2, 4, 3).round()  # so that there are ties
    special = plain.clone()
    special[0, 1, 0] = special[0, 3, 0] = math.nan
    special[0, :, 1] = -math.inf
    special[1, 2, 2] = math.inf
    for name, x, axis in [("first", plain, 0), ("last", plain, -1), ("special", special, 1)]:
        largest, smallest = x.max(axis), x.min(axis)
        print_case(
            name,
            shape=x.shape,
            axis=axis,
            x=x,
            sum=x.sum(axis),
            mean=x.mean(axis),
            max=largest.values,
            argmax=largest.indices,
            min=smallest.values,
            argmin=smallest.indices,
        )
    for kept in [(1, 3, 1, 1), (1, 1, 1, 1)]:
        x, dy = random_tensor(2, 3, 2, 2), random_tensor(2, 3, 2, 2)
        slopes = random_tensor(kept[1]).requires_grad_()
        F.prelu(x, slopes).backward(dy)
        summed = x.sum_to_size(kept)
        print_case("images", shape=x.shape, kept=kept, x=x, dy=dy, sum=summed, dslopes=slopes.grad)


def softmaxes() -> None:
    plain = random_tensor(2, 4, 3)
    special = random_tensor(6, 3)
    special[0] += 10000
    special[1, 1] = special[2] = -math.inf
    special[3, 0] = math.inf
    special[4, 2] = math.nan
    for name, values, axis in [("middle", plain, 1), ("special", special, -1)]:
        for is_log in (False, True):
            x, dy = values.clone().requires_grad_(), random_tensor(*values.shape)
            y = x.log_softmax(axis) if is_log else x.softmax(axis)
            y.backward(dy)
            print_case(name, shape=x.shape, axis=axis, is_log=is_log, x=x, dy=dy, y=y, dx=x.grad)


def norms() -> None:
    shape = (2, 3, 2, 2)
    for kind, frozen in [(0, False), (0, True), (1, False), (2, False), (2, True)]:
        name = ("batch", "layer", "instance")[kind]
        parameters = shape[1:] if name == "layer" else shape[1:2]
        x, dy = random_tensor(*shape).requires_grad_(), random_tensor(*shape)
        scale, shift = (random_tensor(*parameters).requires_grad_() for _ in range(2))
        mean, variance = random_tensor(3), random_tensor(3).abs()
        new_mean, new_variance = mean.clone(), variance.clone()
        if name == "layer":
            y = F.layer_norm(x, parameters, scale, shift)
        else:
            function = F.batch_norm if name == "batch" else F.instance_norm
            y = function(x, new_mean, new_variance, scale, shift, not frozen, 0.25)
        y.backward(dy)
        given = {"x": x, "dy": dy, "scale": scale, "shift": shift}
        running = {"mean": mean, "variance": variance}
        updated = {"new_mean": new_mean, "new_variance": new_variance}
        results = {"y": y, "dx": x.grad, "dscale": scale.grad, "dshift": shift.grad}
        fields = given | running | updated | results
        print_case(name, kind=kind, frozen=frozen, shape=shape, momentum=0.25, **fields)


print_heading("make_reductions.py")
{"reduce": reductions, "softmax": softmaxes, "norm": norms}[sys.argv[1]]()
