"""Prints pytorch_conv_transpose2d.txt: small transposed convolutions, and PyTorch's results.

    python3 make_pytorch_conv_transpose2d.py > pytorch_conv_transpose2d.txt

After a heading, each case is five lines. The first has its name, n, the input's channels, height
and width, the output's channels, r and s, then the stride, padding, output padding and dilation
(two numbers each), the groups, and the output's height and width. Then come the input, the weights,
the bias (perhaps empty) and the output. Operands are whole numbers, so the results are exact.
"""

from typing import NamedTuple

import torch


class Case(NamedTuple):
    name: str
    input: tuple[int, int, int, int]
    filters: tuple[int, int, int]
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (0, 0)
    output_padding: tuple[int, int] = (0, 0)
    dilation: tuple[int, int] = (1, 1)
    groups: int = 1
    bias: bool = False


CASES = [
    Case("plain", (2, 2, 3, 3), (3, 3, 3)),
    Case("doubling", (1, 8, 2, 3), (8, 2, 2), stride=(2, 2), bias=True),
    Case("generator", (1, 4, 3, 3), (3, 4, 4), stride=(2, 2), padding=(1, 1)),
    Case("output_padding", (1, 2, 3, 2), (2, 3, 3), (2, 3), (1, 0), (1, 2), bias=True),
    Case("gaps", (1, 2, 2, 3), (2, 1, 2), stride=(2, 3), bias=True),
    Case("cropped", (1, 2, 7, 6), (2, 2, 2), padding=(3, 2)),
    Case("everything", (2, 4, 3, 3), (6, 3, 2), (3, 2), (2, 1), (2, 1), (2, 3), 2, True),
]


def operand(*sizes: int) -> torch.Tensor:
    return torch.randint(-4, 5, sizes).double()


def main() -> None:
    torch.manual_seed(1)
    print(f"# From make_pytorch_conv_transpose2d.py, with PyTorch {torch.__version__}")
    for case in CASES:
        channels, rows, columns = case.filters
        image = operand(*case.input)
        weights = operand(case.input[1], channels // case.groups, rows, columns)
        bias = operand(channels) if case.bias else None
        pairs = (case.stride, case.padding, case.output_padding)
        output = torch.nn.functional.conv_transpose2d(
            image, weights, bias, *pairs, case.groups, case.dilation
        )
        steps = [number for pair in (*pairs, case.dilation) for number in pair]
        print(case.name, *case.input, *case.filters, *steps, case.groups, *output.shape[2:])
        for tensor in (image, weights, bias, output):
            print(*([] if tensor is None else tensor.long().flatten().tolist()))


if __name__ == "__main__":
    main()
