"""The parts of plot_bench.py."""
