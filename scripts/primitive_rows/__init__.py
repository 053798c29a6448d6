"""The rows of `warpbook bench primitives`, as PyTorch computes them."""
