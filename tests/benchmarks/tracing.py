"""Times `trace` and PyTorch's make_fx on one function, in turns, and `trace` on longer ones."""

import argparse
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

import table
import torch
from torch.fx.experimental.proxy_tensor import make_fx

KINDS = ("fake", "symbolic", "real")
OPERATORS = 1000


def blocks(operators, x, weight, bias):
    for _ in range(operators // 8):
        hidden = torch.relu(torch.mm(x, weight.t()) + bias)
        x = torch.tanh(torch.sigmoid(hidden) * hidden) + x
    return x


def time_make_fx(kind, operators=OPERATORS):
    inputs = torch.randn(4, 16), torch.randn(16, 16), torch.randn(16)
    start = time.perf_counter()
    make_fx(lambda x, weight, bias: blocks(operators, x, weight, bias), tracing_mode=kind)(*inputs)
    return time.perf_counter() - start


def time_opdock(build, kind, operators=OPERATORS):
    program = build / "tests" / "benchmarks" / "opdock_tracing"
    command = [program, kind, str(operators), str(max(5, 100_000 // operators))]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main():
    parser = argparse.ArgumentParser(prog="./dev bench tracing", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (3)")
    options = parser.parse_args()
    print(f"PyTorch {torch.__version__}\n")
    table.header(f"Tracing {OPERATORS:,} operators", "Opdock", "make_fx", "Ratio")
    for kind in KINDS:
        time_make_fx(kind, 8)  # imports and caches
        ours, peer = table.take_turns(
            options.rounds, partial(time_opdock, options.build, kind), partial(time_make_fx, kind)
        )
        table.time_row(kind, ours, peer)

    lengths = (1000, 10_000, 100_000)
    print()
    table.header("Opdock, for each operator", *(f"of {length:,}" for length in lengths))
    for kind in KINDS:
        medians = (
            statistics.median(
                time_opdock(options.build, kind, n) / n for _ in range(options.rounds)
            )
            for n in lengths
        )
        table.row(kind, *map(table.duration, medians))


if __name__ == "__main__":
    main()
