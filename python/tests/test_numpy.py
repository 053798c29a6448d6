import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from support import BOUNDS, TF32_BOUND, error, reference, worth_tensor_cores

import warpbook
from warpbook import _core
from warpbook._plans import plan_for

FP32 = BOUNDS[torch.float32]


def random(*shape, dtype=np.float32):
    return torch.randn(shape).numpy().astype(dtype)


@pytest.mark.parametrize("algo", ["auto", *warpbook.algorithms])
def test_each_algorithm_matches_the_reference(algo):
    groups = 4 if algo == "depthwise" else 1
    x, w, bias = random(1, 4, 7, 6), random(8, 4 // groups, 3, 3), random(8)
    y = warpbook.conv2d(x, w, bias, padding=1, groups=groups, algo=algo)
    assert type(y) is np.ndarray and y.dtype == np.float32 and y.flags.c_contiguous
    bound = 1e-5 if algo == "winograd4" else FP32
    assert error(y, reference(x, w, bias, padding=1, groups=groups)) <= bound


def test_height_and_width_are_not_mixed_up():
    x, w = random(2, 4, 9, 11), random(6, 2, 3, 2)
    arguments = {"stride": (2, 1), "padding": [0, 2], "dilation": (1, 3), "groups": np.int64(2)}
    assert error(warpbook.conv2d(x, w, **arguments), reference(x, w, **arguments)) <= FP32


def test_float16():
    x, w = random(1, 8, 8, 8, dtype=np.float16), random(8, 8, 3, 3, dtype=np.float16)
    y = warpbook.conv2d(x, w)
    assert y.dtype == np.float16
    assert error(y, reference(x, w)) <= BOUNDS[torch.float16]


def test_tf32_is_used_only_when_asked_for():
    x, w = (each.cpu().numpy() for each in worth_tensor_cores())
    exact, rounded = (warpbook.conv2d(x, w, algo="implicit_gemm", tf32=on) for on in (False, True))
    assert error(exact, reference(x, w)) <= FP32 < error(rounded, reference(x, w)) <= TF32_BOUND


VIEWS = {
    "reversed": lambda array: array[..., ::-1],
    "every other": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "fortran": np.asfortranarray,
    "broadcast": lambda array: np.broadcast_to(array[:1], array.shape),
    "other byte order": lambda array: array.astype(array.dtype.newbyteorder()),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_strides(view):
    x, w, bias = view(random(2, 3, 6, 5)), view(random(4, 3, 2, 3)), view(random(4))
    assert error(warpbook.conv2d(x, w, bias), reference(x, w, bias)) <= FP32


def test_channels_last_stays_so():
    x, w = random(2, 6, 5, 3).transpose(0, 3, 1, 2), random(4, 3, 3, 3)
    y = warpbook.conv2d(x, w)
    assert y.transpose(0, 2, 3, 1).flags.c_contiguous
    assert error(y, reference(x, w)) <= FP32


def test_an_empty_batch():
    assert warpbook.conv2d(random(0, 3, 5, 5), random(4, 3, 3, 3)).shape == (0, 4, 3, 3)


def test_a_problem_is_planned_once():
    x, w = random(1, 2, 4, 4), random(2, 2, 3, 3)
    plan_for.cache_clear()
    for padding in (0, 0, 1, (1, 1)):
        warpbook.conv2d(x, w, padding=padding)
    assert plan_for.cache_info().misses == 2


def test_many_threads():
    images, w = [random(1, 3, 8, 8) for _ in range(8)], random(4, 3, 3, 3)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: warpbook.conv2d(x, w), images))
    assert all(error(y, reference(x, w)) <= FP32 for x, y in zip(images, results, strict=True))


def test_other_threads_run_during_a_convolution(monkeypatch):
    is_waiting, synchronize = False, _core.synchronize

    def watched_synchronize(stream):
        nonlocal is_waiting
        is_waiting = True
        synchronize(stream)
        is_waiting = False

    monkeypatch.setattr(_core, "synchronize", watched_synchronize)
    channels, side = (256, 256) if warpbook.backend == "cuda" else (8, 48)  # tens of milliseconds
    x, w = random(1, channels, side, side), random(channels, channels, 3, 3)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(60)  # so a thread loses the GIL only where it lets go
    try:
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(warpbook.conv2d, x, w, algo="direct")
            while not is_waiting and not call.done():
                time.sleep(1e-4)
            assert is_waiting
    finally:
        sys.setswitchinterval(interval)


def test_pytorch_is_not_needed():
    program = """
import sys, numpy, warpbook
ones = numpy.ones((1, 1, 3, 3), "float32")
print(warpbook.conv2d(ones, ones, algo="direct").item(), "torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "9.0 False\n"
