import pytest
import torch
from support import NHWC, random

from warpbook.torch import conv2d

pytestmark = pytest.mark.gpu


def tensors():
    like = {"dtype": torch.float16, "memory_format": NHWC}
    x, w = random(4, 64, 16, 16, **like), random(64, 64, 3, 3, **like)
    return x, w, random(64, dtype=torch.float16)


def all_passes(*operands):
    operands = [each.detach().requires_grad_() for each in operands]
    y = conv2d(*operands, padding=1)
    return y.detach(), *torch.autograd.grad(y, operands, y.detach())


def test_the_current_stream_is_used_and_never_waited_for():
    x, w, bias = tensors()
    late_x, side = torch.empty_like(x), torch.cuda.Stream()
    expected = all_passes(x, w, bias)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        all_passes(late_x.zero_(), w, bias)  # stocks this stream's allocator
        torch.cuda._sleep(1_000_000_000)  # cycles; on any other stream, late_x is still zero
        results = all_passes(late_x.copy_(x), w, bias)
    assert not side.query()
    side.synchronize()
    assert all(map(torch.equal, results, expected))


def test_a_graph_replays_all_passes_on_new_values():
    x, w, bias = tensors()
    all_passes(x, w, bias)  # loads the kernels
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = all_passes(x, w, bias)
    x.normal_()
    graph.replay()
    assert all(map(torch.equal, results, all_passes(x, w, bias)))
