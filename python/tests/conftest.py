import pytest
import torch
from support import allow_tf32

import warpbook


def pytest_report_header():
    return f"warpbook's back end: {warpbook.backend}; PyTorch {torch.__version__}"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and warpbook.backend != "cuda":
        pytest.skip("needs the CUDA back end")


@pytest.fixture(autouse=True)
def seeded_and_without_tf32():
    torch.manual_seed(0)
    allow_tf32(False)
