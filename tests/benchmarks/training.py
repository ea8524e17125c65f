"""Checks a traced training step of ResNet-18 against PyTorch eager, and times the two in turns."""

import argparse
import copy
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import table
import timm
import torch
from safetensors.torch import load_file, save_file

LEARNING_RATE = 0.01
# The batch, and the images' height and width.
INPUTS = [(2, 224), (8, 224), (32, 224), (64, 32)]


def stepper(model, images, labels):
    optimizer = torch.optim.SGD(model.parameters(), LEARNING_RATE)

    def step():
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    return step


def outcome_of(model, images, labels, dtype):
    model = copy.deepcopy(model).to(dtype)
    stepper(model, images.to(dtype), labels)()
    return model.state_dict() | {f"grad.{name}": p.grad for name, p in model.named_parameters()}


def worst_error(outcome, exact, part):
    """Of the tensors whose names hold `part`, as a share of each one's norm."""
    shares = ((outcome[name] - t).norm() / t.norm() for name, t in exact.items() if part in name)
    return f"{max(shares):.1e}"


def time_eager(step, runs):
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    time.sleep(0.3)  # until PyTorch's threads have stopped spinning
    return statistics.median(times[1:])


def time_opdock(build, folder, way, runs):
    program = build / "tests" / "benchmarks" / "opdock_training"
    command = [program, way, folder / "in.safetensors", folder / "out.safetensors", str(runs)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compare(batch, size, options, folder):
    torch.manual_seed(0)
    model = timm.create_model("resnet18", zero_init_last=False).train()
    images, labels = torch.randn(batch, 3, size, size), torch.randint(1000, (batch,))
    save_file(model.state_dict() | {"images": images, "labels": labels}, folder / "in.safetensors")
    exact, theirs = (outcome_of(model, images, labels, t) for t in (torch.float64, torch.float32))

    opdock = partial(time_opdock, options.build, folder, runs=options.runs)
    eager = opdock("eager")
    ours, peer = table.take_turns(
        options.rounds,
        partial(opdock, "traced"),
        partial(time_eager, stepper(model, images, labels), options.runs),
    )
    outcomes = load_file(folder / "out.safetensors"), theirs
    errors = (
        " and ".join(worst_error(outcome, exact, part) for outcome in outcomes)
        for part in ("grad.", "running_")
    )
    table.time_row(f"{batch}×3×{size}×{size}", ours, peer, table.duration(eager), *errors)


def main():
    parser = argparse.ArgumentParser(prog="./dev bench training", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (3)")
    parser.add_argument("--runs", type=int, default=3, help="in a turn (3)")
    options = parser.parse_args()
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads\n")
    table.header(
        *("Images", "Opdock, traced", "PyTorch eager", "Ratio", "Opdock, eager"),
        *("Errors in gradients", "Errors in running statistics"),
    )
    with tempfile.TemporaryDirectory() as folder:
        for batch, size in INPUTS:
            compare(batch, size, options, Path(folder))


if __name__ == "__main__":
    main()
