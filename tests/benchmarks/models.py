"""Exports pretrained models, checks `opdock run` against PyTorch, and times the two in turns."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import table
import timm
import torch
import transformers
from safetensors.torch import save_file

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def classifier(name, batch, pretrained=True):
    model = timm.create_model(name, pretrained=pretrained)
    if not pretrained:
        # Statistics from a batch keep the activations of random weights in a real model's range.
        for module in model.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1.0
        model(torch.randn(8, 3, 224, 224))
    return model, {"x": torch.randn(batch, 3, 224, 224)}


def encoder(batch, tokens):
    """Three quarters of each text are words, and the rest is padding."""
    text = " ".join(["tensor"] * (tokens * 3 // 4 - 2))
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    inputs = tokenizer(
        [text] * batch,
        padding="max_length",
        truncation=True,
        max_length=tokens,
        return_tensors="pt",
    )
    return transformers.AutoModel.from_pretrained(MINILM), dict(inputs)


MODELS = {
    "ResNet-18": lambda: classifier("resnet18.a1_in1k", 1),
    "ResNet-18, batch 8": lambda: classifier("resnet18.a1_in1k", 8),
    "MobileNetV3-small, random weights": lambda: classifier("mobilenetv3_small_100", 1, False),
    "MiniLM-L6, 16 tokens": lambda: encoder(1, 16),
    "MiniLM-L6, 128 tokens": lambda: encoder(1, 128),
    "MiniLM-L6, 50 tokens, batch 8": lambda: encoder(8, 50),
}


def export(model, inputs, folder):
    torch.export.save(torch.export.export(model, (), inputs), folder / "model.pt2")
    with torch.inference_mode():
        result = model(**inputs)
    outputs = {"output": result} if isinstance(result, torch.Tensor) else dict(result)
    save_file(inputs, folder / "inputs.safetensors")
    save_file({name: t.contiguous() for name, t in outputs.items()}, folder / "expect.safetensors")


def run_opdock(build, folder, backend, runs):
    """Only the config file differs between backends. A fallback or a wrong output ends the run."""
    (folder / "opdock.yaml").write_text(f"backends: [{backend}]\nfallback: error\n")
    command = [
        (build / "bin" / "opdock").resolve(),
        *("run", "model.pt2", "--config", "opdock.yaml", "--json", "--repeat", str(runs)),
        *("--inputs", "inputs.safetensors", "--expect", "expect.safetensors"),
    ]
    return json.loads(
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    )


@torch.inference_mode()
def time_eager(model, inputs, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        model(**inputs)
        times.append(time.perf_counter() - start)
    time.sleep(0.3)  # until PyTorch's threads have stopped spinning
    return statistics.median(times[1:])


def worst_error(report):
    """As a share of the output's largest element, of which `allowed` is 1e-4."""
    return f"{max(1e-4 * o['error'] / o['allowed'] for o in report['outputs']):.1e}"


def compare(name, options, folder):
    torch.manual_seed(0)
    model, inputs = MODELS[name]()
    export(model.eval(), inputs, folder)
    reports, eager = table.take_turns(
        options.rounds,
        lambda: run_opdock(options.build, folder, "onednn", options.runs),
        lambda: time_eager(model, inputs, options.runs),
    )
    reference = run_opdock(options.build, folder, "reference", 1)
    ours = [report["median_ms"] / 1000 for report in reports]
    table.time_row(name, ours, eager, worst_error(reports[0]), worst_error(reference))


def main():
    parser = argparse.ArgumentParser(prog="./dev bench models", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side (5)")
    parser.add_argument("--runs", type=int, default=20, help="in a turn (20)")
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads\n")
    table.header("Model", "Opdock", "PyTorch eager", "Ratio", "Error, onednn", "Error, reference")
    with tempfile.TemporaryDirectory() as folder:
        for name in MODELS:
            compare(name, options, Path(folder))


if __name__ == "__main__":
    main()
