import gc

import pytest
import torch
from support import BOUNDS, DEVICE, NCHW, NHWC, error, random, reference

import warpbook

FP32 = BOUNDS[torch.float32]


class Foreign:
    """A tensor of a library that has only DLPack, from before its version 1.0."""

    def __init__(self, tensor):
        self.tensor = tensor
        self.streams = []

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.tensor.__dlpack__(stream=stream)


@pytest.mark.parametrize("memory_format", [NCHW, NHWC], ids=["nchw", "nhwc"])
@pytest.mark.parametrize("dtype", BOUNDS, ids=str)
def test_the_result_is_like_the_input(dtype, memory_format):
    x = random(2, 8, 6, 5, dtype=dtype, memory_format=memory_format)
    w, bias = random(8, 8, 3, 3, dtype=dtype, memory_format=memory_format), random(8, dtype=dtype)
    y = warpbook.conv2d(x, w, bias, padding=1)
    assert type(y) is torch.Tensor and (y.dtype, y.device) == (dtype, x.device)
    assert y.is_contiguous(memory_format=memory_format)
    assert error(y, reference(x, w, bias, padding=1)) <= BOUNDS[dtype]


@pytest.mark.parametrize("memory_format", [NCHW, NHWC], ids=["nchw", "nhwc"])
def test_the_kernel_gets_the_addresses_of_the_tensors(monkeypatch, memory_format):
    addresses, plan_for = [], warpbook._conv.plan_for

    class WatchedPlan:
        def __init__(self, *problem):
            self.plan = plan_for(*problem)
            self.workspace_bytes = self.plan.workspace_bytes

        def run(self, *arguments):
            addresses.extend(arguments[:4])
            self.plan.run(*arguments)

    monkeypatch.setattr(warpbook._conv, "plan_for", WatchedPlan)
    x = random(3, 3, 5, 5, memory_format=memory_format)[1:]  # at an offset, and not aligned
    w, bias = random(4, 3, 3, 3, memory_format=memory_format), random(4)
    y = warpbook.conv2d(x, w, bias)
    assert addresses == [tensor.data_ptr() for tensor in (x, w, bias, y)]
    assert error(y, reference(x, w, bias)) <= FP32


@pytest.mark.parametrize(("x_format", "w_format"), [(NCHW, NHWC), (NHWC, NCHW)])
def test_weights_follow_the_layout_of_x(x_format, w_format):
    x, w = random(2, 3, 5, 6, memory_format=x_format), random(4, 3, 2, 3, memory_format=w_format)
    y = warpbook.conv2d(x, w)
    assert y.is_contiguous(memory_format=x_format)
    assert error(y, reference(x, w)) <= FP32


def test_weights_may_be_numpy_arrays():
    x, w = random(1, 3, 5, 5), random(4, 3, 3, 3).cpu().numpy()
    y = warpbook.conv2d(x, w)
    assert y.device == x.device and error(y, reference(x, w)) <= FP32


def test_a_tensor_with_gaps_is_refused():
    with pytest.raises(warpbook.BadInput, match="x has .* must be contiguous or channels-last"):
        warpbook.conv2d(random(1, 3, 5, 10)[..., ::2], random(4, 3, 3, 3))


def test_an_empty_batch():
    assert warpbook.conv2d(random(0, 3, 5, 5), random(4, 3, 3, 3)).shape == (0, 4, 3, 3)


def test_an_unknown_library_is_told_the_stream_and_gets_a_dlpack_tensor():
    x, w = Foreign(random(1, 3, 5, 5)), Foreign(random(4, 3, 3, 3))
    y = torch.from_dlpack(warpbook.conv2d(x, w))
    gc.collect()
    warpbook.conv2d(random(1, 3, 5, 5), w)  # would reuse the memory, if y had not kept it
    assert x.streams == [1 if DEVICE == "cuda" else None]
    assert error(y, reference(x.tensor, w.tensor)) <= FP32


@pytest.mark.gpu
def test_work_on_the_producers_stream_is_waited_for():
    values, w = random(1, 8, 16, 16), random(8, 8, 3, 3)
    x = torch.zeros_like(values)
    expected = warpbook.conv2d(values, w)  # also loads the kernel, which might wait by itself
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)  # cycles
        x.copy_(values)
        assert torch.equal(warpbook.conv2d(x, w), expected)
