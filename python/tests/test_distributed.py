from datetime import timedelta

import torch
from support import allow_tf32, error, random, small_network
from torch import distributed, multiprocessing
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils import parameters_to_vector

from warpbook.torch import swap

PROCESSES, STEPS = 2, 3


def weights_after_training(model, batches):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    for batch in batches:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    return parameters_to_vector(model.parameters()).detach().cpu()


def model_and_batches():
    torch.manual_seed(0)
    allow_tf32(False)
    return small_network(), random(STEPS, PROCESSES, 3, 7, 7)


def train_on_a_share(rank, folder):
    distributed.init_process_group(
        "gloo", f"file://{folder}/meeting", timedelta(seconds=60), world_size=PROCESSES, rank=rank
    )
    model, batches = model_and_batches()
    weights = weights_after_training(DistributedDataParallel(swap(model)), batches[:, [rank]])
    torch.save(weights, folder / f"{rank}.pt")
    distributed.barrier()
    distributed.destroy_process_group()


def test_two_processes_keep_equal_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    multiprocessing.spawn(train_on_a_share, (tmp_path,), PROCESSES)
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(PROCESSES))
    assert torch.equal(first, second)

    # They have also moved as far as one stock model does on the whole of each batch.
    model, batches = model_and_batches()
    start = parameters_to_vector(model.parameters()).detach().cpu()
    expected = weights_after_training(model.to("cpu", torch.float64), batches.cpu().double())
    assert error(first - start, expected - start) <= 1e-4
