"""ResNet-18 on our convolutions follows the stock model through ten steps of training.

Training amplifies rounding, since a ReLU near zero may fall either way. So ours runs in float32 and
the stock model in float64, and the bounds lie between what float32 alone does and what one wrong
gradient does. docs/python.md has the figures.
"""

import copy

import pytest
import torch
from support import DEVICE, NCHW, NHWC, Convolutions, error
from torch import nn

from warpbook.torch import swap

STEPS, LEARNING_RATE = 10, 1e-4
LOSS_BOUND, MOVEMENT_BOUND = 2e-3, 0.1


def train(model, images, labels):
    """Returns each step's loss, and how far each convolution's weights have moved."""
    weights = {name: each for name, each in model.named_parameters() if each.dim() == 4}
    start = copy.deepcopy(weights)
    optimizer, losses = torch.optim.SGD(model.parameters(), LEARNING_RATE), []
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses, {name: weights[name] - start[name] for name in weights}


@pytest.mark.gpu
@pytest.mark.parametrize("memory_format", [NCHW, NHWC], ids=["nchw", "nhwc"])
def test_resnet18_follows_the_stock_one(memory_format):
    from torchvision.models import resnet18  # here, since no other test needs torchvision

    stock = resnet18(num_classes=10).to(DEVICE, memory_format=memory_format)
    images, labels = torch.randn(8, 3, 64, 64).to(DEVICE), torch.randint(10, (8,)).to(DEVICE)
    with Convolutions() as ran:
        losses, movements = train(swap(copy.deepcopy(stock)), images, labels)
    stock_losses, stock_movements = train(stock.double(), images.double(), labels)

    loss_error = max(
        abs(ours / theirs - 1) for ours, theirs in zip(losses, stock_losses, strict=True)
    )
    errors = {name: error(movements[name], stock_movements[name]) for name in movements}
    print(f"losses differ by {loss_error:.1e}, and movements by {max(errors.values()):.1e}")
    assert set(ran.names) == {"conv2d", "conv2d_dgrad", "conv2d_wgrad"}
    assert losses[-1] < 0.8 * losses[0]  # or following would prove little
    assert losses == pytest.approx(stock_losses, rel=LOSS_BOUND)
    assert all(each <= MOVEMENT_BOUND for each in errors.values()), errors
