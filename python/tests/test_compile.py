import pytest
import torch
from support import BOUNDS, DEVICE, NHWC, error, random, small_network
from torch._dynamo.testing import CompileCounterWithBackend

from warpbook.torch import swap


@pytest.fixture(autouse=True)
def nothing_compiled_yet():
    torch.compiler.reset()


def check_against_eager(model, compiled, x, dtype=torch.float32):
    def output_and_gradients(function):
        with torch.autocast(DEVICE, dtype, enabled=dtype != torch.float32):
            y = function(x)
        assert y.dtype == dtype
        return y, *torch.autograd.grad(y.float().square().sum(), list(model.parameters()))

    pairs = zip(output_and_gradients(compiled), output_and_gradients(model), strict=True)
    assert all(error(actual, expected) <= 3 * BOUNDS[dtype] for actual, expected in pairs)


def test_one_graph_serves_every_size():
    model, counter = swap(small_network()), CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(model, backend=counter, fullgraph=True, dynamic=True)
    for shape in (2, 3, 7, 9), (4, 3, 9, 11):
        check_against_eager(model, compiled, random(*shape))
    assert counter.frame_count == 1
    assert counter.graphs[0].code.count("torch.ops.warpbook.conv2d") == 2


def test_autocast_and_same_padding():
    model = swap(torch.nn.Conv2d(8, 8, 2, padding="same").to(DEVICE))
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True)
    check_against_eager(model, compiled, random(8, 5, 5), torch.bfloat16)


@pytest.mark.slow
def test_inductor():
    """Its code asserts that each result has the strides that the fake kernel promised."""
    model = swap(small_network()).to(memory_format=NHWC)
    check_against_eager(model, torch.compile(model, fullgraph=True), random(2, 3, 7, 7))
