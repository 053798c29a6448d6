import numpy as np
import pytest
import torch
from support import DEVICE, random

import warpbook
import warpbook.torch

X, W = (1, 4, 6, 6), (2, 4, 3, 3)

both_interfaces = pytest.mark.parametrize(
    "conv2d", [warpbook.conv2d, warpbook.torch.conv2d], ids=["dlpack", "torch"]
)


@both_interfaces
@pytest.mark.parametrize(
    ("shapes", "arguments", "message"),
    [
        ([(6, 6), W], {}, r"x has the shape \(6, 6\)"),
        ([X, (4, 3, 3)], {}, r"w has the shape \(4, 3, 3\)"),
        ([X, (2, 3, 3, 3)], {}, "x has 4 channels, but w.* takes 3"),
        ([X, W, (3,)], {}, r"bias has the shape \(3,\), but there are 2 filters"),
        ([X, (3, 2, 3, 3)], {"groups": 2}, "2 groups must divide .* 3 filters"),
        ([X, W], {"groups": 0}, "groups is 0"),
        ([X, W], {"stride": 0}, "stride is .* at least 1"),
        ([X, W], {"stride": (1, 1, 1)}, "stride is .* a pair"),
        ([X, W], {"stride": 1.5}, "stride is 1.5"),
        ([X, W], {"stride": 2**40}, "1099511627776 is out of range"),
        ([X, W], {"padding": -1}, "padding is .* not be negative"),
        ([X, W], {"padding": "full"}, "padding is 'full'"),
        ([X, W], {"dilation": 0}, "the dilation in height is 0"),
        ([X, W], {"dilation": (1, 3)}, "spans 7 pixels in width, but x has only 6"),
        ([X, W], {"algo": "magic"}, "no algorithm 'magic'; there are auto, direct"),
        ([X, W], {"algo": None}, "no algorithm None"),
        ([X, W], {"groups": 1.0}, "groups is 1.0"),
        ([X, W], {"stride": np.array([1.5, 2])}, "stride is .* a pair"),
    ],
)
def test_bad_input_names_its_cause(conv2d, shapes, arguments, message):
    with pytest.raises(warpbook.BadInput, match=message):
        conv2d(*(random(*shape) for shape in shapes), **arguments)


@both_interfaces
def test_types_must_agree_and_be_ours(conv2d):
    with pytest.raises(ValueError, match="x is float64; it must be one of float32"):
        conv2d(random(*X).double(), random(*W).double())
    with pytest.raises(ValueError, match="w is float16, but x is float32"):
        conv2d(random(*X), random(*W).half())
    with pytest.raises(ValueError, match="bias is int32"):
        conv2d(random(*X), random(*W), random(2).int())


@both_interfaces
def test_an_algorithm_gives_its_reason(conv2d):
    with pytest.raises(warpbook.Unsupported, match="winograd2 cannot do this: .*stride"):
        conv2d(random(*X), random(*W), stride=2, algo="winograd2")


def test_options_reach_the_planner():
    x, w = random(*X), random(*W)
    with pytest.raises(warpbook.Unsupported, match="the limit is 16"):
        warpbook.conv2d(x, w, algo="im2col", workspace_limit=16)
    with pytest.raises(warpbook.Unsupported, match="spread an Inf"):
        warpbook.conv2d(x, w, algo="fft", contain_non_finite=True)
    with pytest.raises(warpbook.BadInput, match="workspace_limit is -1"):
        warpbook.conv2d(x, w, workspace_limit=-1)


def test_options_may_be_other_kinds_of_number():
    x, w = random(*X), random(*W)
    for limit in (1e9, float("inf"), 2**70, np.int64(2**20)):
        warpbook.conv2d(x, w, workspace_limit=limit, contain_non_finite=1)
    for limit in (float("nan"), "1G"):
        with pytest.raises(warpbook.BadInput, match="workspace_limit is .* a number"):
            warpbook.conv2d(x, w, workspace_limit=limit)


@both_interfaces
def test_a_pair_may_be_an_array(conv2d):
    assert conv2d(random(*X), random(*W), stride=np.array([1, 2])).shape == (1, 2, 4, 2)


@pytest.mark.parametrize("call", ["current_device", "set_device", "make_plan"])
def test_without_a_gpu_the_remedy_is_pips(call, monkeypatch):
    def fail(*_):
        raise warpbook.NeedsOtherHardware("No NVIDIA GPU is visible.")

    monkeypatch.setattr(warpbook._core, call, fail)
    warpbook._plans.plan_for.cache_clear()
    with pytest.raises(warpbook.NeedsOtherHardware, match="No NVIDIA GPU") as caught:
        warpbook.conv2d(np.ones(X, np.float32), np.ones(W, np.float32))
    assert str(caught.value).count("WARPBOOK_BACKEND=cpu pip install") == 1


def test_only_tensors_are_taken():
    with pytest.raises(TypeError, match="w is a list"):
        warpbook.conv2d(np.ones(X, np.float32), [[1.0]])


def test_dlpack_memory_of_the_wrong_kind_is_never_read():
    other, code = ("cuda", 2) if DEVICE == "cpu" else ("cpu", 1)

    class Elsewhere:
        def __dlpack_device__(self):
            return code, 0

        def __dlpack__(self, **_):
            pytest.fail("the tensor was asked for")

    with pytest.raises(warpbook.BadInput, match=f"w is on {other}, but warpbook was built for"):
        warpbook.conv2d(random(*X), Elsewhere())


@pytest.mark.gpu
@both_interfaces
def test_a_gpu_refuses_host_tensors(conv2d):
    with pytest.raises(warpbook.BadInput, match="x is on cpu, but warpbook was built for cuda"):
        conv2d(random(*X).cpu(), random(*W).cpu())
    with pytest.raises(warpbook.BadInput, match="w is on cpu"):
        conv2d(random(*X), random(*W).cpu())


def test_the_operator_takes_one_device():
    with pytest.raises(warpbook.BadInput, match=f"w is on meta, but x is on {DEVICE}"):
        warpbook.torch.conv2d(random(*X), random(*W).to("meta"))


def test_a_gradient_must_have_the_shape_of_the_output():
    steps = (1, 1), (0, 0), (1, 1), 1
    with pytest.raises(warpbook.BadInput, match=r"but y has \(1, 2, 4, 4\)"):
        torch.ops.warpbook.conv2d_dgrad(random(1, 2, 3, 3), random(*W), X, *steps)
    with pytest.raises(warpbook.BadInput, match=r"but y has \(1, 2, 4, 4\)"):
        torch.ops.warpbook.conv2d_wgrad(random(*X), random(1, 2, 3, 3), W, *steps)


def test_same_padding_needs_a_stride_of_one():
    with pytest.raises(warpbook.BadInput, match="needs a stride of 1"):
        warpbook.torch.conv2d(random(*X), random(*W), stride=2, padding="same")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # PyTorch's own, as it loads its rules
def test_forward_mode_is_refused_rather_than_zero():
    x, w = random(*X), random(*W)
    with pytest.raises(warpbook.Unsupported, match="no forward-mode derivative"):
        torch.func.jvp(lambda x: warpbook.torch.conv2d(x, w), (x,), (x,))
