"""Prints pytorch_conv2d_gradients.txt: what PyTorch's autograd makes of small convolutions.

    python3 -B make_pytorch_conv2d_gradients.py > pytorch_conv2d_gradients.txt

After a heading, each case is six lines: its name and sizes, as in pytorch_conv2d.txt, then x, w,
dy, dx and dw. Operands are whole numbers, so the results are exact.
"""

import torch
from make_pytorch_conv2d import CASES, Case, operand

# Where a gradient has elements that no product reaches.
GAPS = [
    Case("stride_beyond_filter", (2, 2, 5, 7), (3, 1, 2), stride=(2, 3)),
    Case("rows_left_over", (1, 2, 8, 6), (2, 3, 3), stride=(3, 2)),
    Case("stride_and_dilation", (1, 2, 9, 11), (2, 3, 2), (2, 4), (2, 1), (2, 6)),
    Case("taps_on_padding", (2, 2, 1, 2), (2, 3, 3), padding=(1, 1)),
]


def main() -> None:
    torch.manual_seed(2)
    print(f"# From make_pytorch_conv2d_gradients.py, with PyTorch {torch.__version__}")
    for case in CASES + GAPS:
        filters, rows, columns = case.filters
        x = operand(*case.input).requires_grad_()
        w = operand(filters, case.input[1] // case.groups, rows, columns).requires_grad_()
        y = torch.conv2d(x, w, None, case.stride, case.padding, case.dilation, case.groups)
        dy = operand(*y.shape)
        sizes = (*case.input, *case.filters, *case.stride, *case.padding, *case.dilation)
        print(case.name, *sizes, case.groups)
        for tensor in (x, w, dy, *torch.autograd.grad(y, (x, w), dy)):
            print(*tensor.long().flatten().tolist())


if __name__ == "__main__":
    main()
