import copy
import pickle

import pytest
import torch
from support import BOUNDS, DEVICE, Convolutions, error, in_float64, random, small_network
from torch import nn
from torch.nn.utils import parametrizations, parametrize

import warpbook
from warpbook.torch import Conv2d, swap


def check_against_stock(model, x):
    expected = copy.deepcopy(model).to("cpu", torch.float64)(in_float64(x))
    with Convolutions() as ran:
        y = swap(model)(x)
    assert set(ran.names) == {"conv2d"}
    assert error(y, expected) <= BOUNDS[torch.float32]


def test_a_swapped_model_computes_the_same():
    check_against_stock(small_network(), random(2, 3, 7, 7))


@pytest.mark.filterwarnings("ignore:Using padding='same' with even kernel")
@pytest.mark.parametrize("shape", [(2, 3, 7, 8), (3, 7, 8)], ids=["batched", "unbatched"])
@pytest.mark.parametrize(
    ("padding", "mode"),
    [
        ("valid", "zeros"),
        ("same", "zeros"),
        ("same", "reflect"),
        ((1, 2), "replicate"),
        ((2, 1), "circular"),
    ],
)
def test_padding(padding, mode, shape):
    layer = nn.Conv2d(3, 4, (4, 3), dilation=(1, 2), padding=padding, padding_mode=mode)
    check_against_stock(layer.to(DEVICE), random(*shape))


def test_parameters_names_and_hooks_stay():
    model, hooked = small_network(), []
    parameters, names = list(model.parameters()), list(model.state_dict())
    model[0].register_forward_hook(lambda layer, *_: hooked.append(layer))
    assert swap(model) is model
    model(random(1, 3, 5, 5))
    assert all(a is b for a, b in zip(model.parameters(), parameters, strict=True))
    assert list(model.state_dict()) == names
    assert hooked == [model[0]]


def test_the_algorithm_is_used_and_survives_pickling():
    model = pickle.loads(pickle.dumps(swap(small_network(), algo="winograd2")))
    with pytest.raises(warpbook.Unsupported, match="winograd2"):  # the second layer is strided
        model(random(1, 3, 5, 5))
    with pytest.raises(warpbook.BadInput, match="no algorithm 'magic'"):
        swap(model, algo="magic")


def test_a_parametrized_layer():
    layer = parametrizations.weight_norm(nn.Conv2d(3, 4, 3)).to(DEVICE)
    check_against_stock(layer, random(1, 3, 5, 5))
    assert type(parametrize.remove_parametrizations(layer, "weight")) is Conv2d


def test_a_subclass_is_left_alone_and_named():
    class Special(nn.Conv2d):
        pass

    model = nn.Sequential(nn.Conv2d(1, 1, 1), Special(1, 1, 1))
    with pytest.warns(UserWarning, match=r"keep PyTorch's kernels: 1 \(Special\)"):
        swap(model)
    assert [type(layer) for layer in model] == [Conv2d, Special]


def test_nothing_to_swap_is_a_warning():
    with pytest.warns(UserWarning, match="Linear has no nn.Conv2d to swap"):
        swap(nn.Linear(1, 1))


def test_fx_traces_a_swapped_model():
    model, x = swap(small_network()), random(1, 3, 5, 5)
    traced = torch.fx.symbolic_trace(model)
    with Convolutions() as ran:
        y = traced(x)
    assert ran.names == ["conv2d", "conv2d"]
    assert torch.equal(y, model(x))


def test_the_constructor_takes_an_algorithm():
    assert Conv2d(3, 4, 3, algo="direct").algo == "direct"
    assert nn.utils.skip_init(Conv2d, 3, 4, 3).algo == "auto"
    with pytest.raises(warpbook.BadInput, match="no algorithm 'magic'"):
        Conv2d(3, 4, 3, algo="magic")
