"""Stores PyTorch's weights, outputs and gradients for sequence_test.cpp, which has the same model.

Needs torch and safetensors; the results are committed, so the tests need neither.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

HERE = Path(__file__).parent
STEPS, BATCH, CHANNELS = 3, 2, 4
HEADS = 2


def every_module() -> dict[str, torch.Tensor]:
    layers = nn.ModuleDict(
        {
            "causal": nn.MultiheadAttention(CHANNELS, HEADS),
            "relu": nn.RNN(CHANNELS, 5, nonlinearity="relu", bias=False),
            "lstm": nn.LSTM(5, 2, num_layers=2, bidirectional=True),
            "gru": nn.GRU(4, 3),
            "tanh": nn.RNN(3, 4),
            "attention": nn.MultiheadAttention(4, 1, bias=False),
        }
    )
    # With PyTorch's first values, some biases are zero and little of x gets through six layers.
    for parameter in layers.parameters():
        nn.init.normal_(parameter, std=0.7)
    save_file(layers.state_dict(), HERE / "sequence_state_dict.safetensors")

    x = torch.randn(STEPS, BATCH, CHANNELS)
    future = torch.ones(STEPS, STEPS, dtype=torch.bool).triu(1)
    y = layers["causal"](x, x, x, attn_mask=future)[0]
    for name in ("relu", "lstm", "gru", "tanh"):
        y = layers[name](y)[0]
    y = layers["attention"](y, y, y)[0]
    nn.functional.mse_loss(y, torch.zeros_like(y)).backward()
    gradients = {f"gradient/{name}": p.grad for name, p in layers.named_parameters()}
    return {"x": x, "y": y.detach().contiguous(), **gradients}


def cross_attention() -> dict[str, torch.Tensor]:
    lengths = {"q": STEPS, "k": STEPS + 2, "v": STEPS + 2}
    inputs = {name: torch.randn(length, BATCH, CHANNELS) for name, length in lengths.items()}
    by_head = [x.unflatten(2, (HEADS, -1)).permute(1, 2, 0, 3) for x in inputs.values()]
    y = nn.functional.scaled_dot_product_attention(*by_head)
    return {**inputs, "attended": y.permute(2, 0, 1, 3).flatten(2).contiguous()}


def main() -> None:
    torch.manual_seed(0)
    save_file(every_module() | cross_attention(), HERE / "sequence_results.safetensors")


if __name__ == "__main__":
    main()
