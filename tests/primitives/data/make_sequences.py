"""python make_sequences.py attention|recurrent > NAME.txt"""

import sys
from typing import Any

import torch
from stored import print_case, print_heading, random_tensor


def attention_case(queries: int, keys: int, causal: bool, scale: float | None) -> None:
    q, k, v = (random_tensor(2, 2, tokens, 3).requires_grad_() for tokens in (queries, keys, keys))
    output = torch.nn.functional.scaled_dot_product_attention(
        q, k, v, is_causal=causal, scale=scale
    )
    grad_output = random_tensor(*output.shape)
    grad_q, grad_k, grad_v = torch.autograd.grad(output, (q, k, v), grad_output)
    print_case(
        f"{queries} queries, {keys} keys{', causal' * causal}",
        shape=q.shape,
        keys=keys,
        causal=causal,
        scale=[scale] if scale else [],
        q=q,
        k=k,
        v=v,
        output=output,
        grad_output=grad_output,
        grad_q=grad_q,
        grad_k=grad_k,
        grad_v=grad_v,
    )


def recurrent_case(cell: int, layers: int, bidirectional: bool, bias: bool) -> None:
    steps, batch, inputs, hidden = 3, 2, 3, 2
    kind, more = [("RNN", {}), ("RNN", {"nonlinearity": "relu"}), ("LSTM", {}), ("GRU", {})][cell]
    network = getattr(torch.nn, kind)(
        inputs, hidden, layers, bias=bias, bidirectional=bidirectional, **more
    ).double()
    for parameter in network.parameters():
        parameter.data.copy_(random_tensor(*parameter.shape) / 4)

    state_shape = (layers * (1 + bidirectional), batch, hidden)
    given: dict[str, Any] = {"input": random_tensor(steps, batch, inputs).requires_grad_()}
    names = ["hidden", "memory"] if kind == "LSTM" else ["hidden"]
    first = [random_tensor(*state_shape).requires_grad_() for _ in names]
    given |= {f"first_{name}": state for name, state in zip(names, first, strict=True)}
    given |= dict(network.named_parameters())

    output, last = network(given["input"], tuple(first) if kind == "LSTM" else first[0])
    states = last if kind == "LSTM" else [last]
    results = {"output": output} | {f"last_{n}": s for n, s in zip(names, states, strict=True)}
    of_results = [random_tensor(*result.shape) for result in results.values()]
    of_given = torch.autograd.grad(list(results.values()), list(given.values()), of_results)
    gradients = zip([*results, *given], [*of_results, *of_given], strict=True)
    print_case(
        f"{kind}, {layers} layers{', both ways' * bidirectional}{', no bias' * (not bias)}",
        problem=[cell, steps, batch, inputs, hidden, layers, bidirectional],
        **given,
        **results,
        **{f"grad_{name}": gradient for name, gradient in gradients},
    )


if __name__ == "__main__":
    print_heading("make_sequences.py")
    if sys.argv[1:] == ["attention"]:
        attention_case(4, 5, causal=False, scale=None)
        attention_case(4, 4, causal=True, scale=0.25)
        attention_case(2, 5, causal=True, scale=None)
        attention_case(5, 2, causal=True, scale=None)
    else:
        for cell in range(4):
            recurrent_case(cell, layers=1, bidirectional=False, bias=False)
            recurrent_case(cell, layers=2, bidirectional=True, bias=True)
