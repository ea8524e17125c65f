"""Trains the demo's classifier on digits that it draws itself.

Writes digits.pt2, and digits.safetensors with held-out images, their labels and PyTorch's logits.
Needs torch and safetensors.
"""

import math
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

FOLDER = Path(__file__).parent
SIDE = 16
POINTS = 48
TRAINING_IMAGES = 20_000
HELD_OUT_IMAGES = 500
BATCH = 100
EPOCHS = 5

# One pen stroke for each digit. Each pair of figures is a point's x and y, from the top left.
STROKES = [
    "50 22 15 27 59 87 85 82 50",
    "32 50 55 59",
    "22 40 60 82 74 46 19 59 89",
    "21 50 72 63 44 75 87 59 28",
    "86 46 16 33 60 65 69",
    "80 30 24 54 86 78 49 28",
    "70 32 26 39 69 87 65 35 26",
    "10 50 80 64 39",
    "54 22 50 72 54 27 49 78 54",
    "73 54 23 21 50 71 74 69 39",
]


def pen_positions(stroke: str, count: int) -> Tensor:
    """Points along `count` shaky versions of a stroke, around the origin: [count, 2, POINTS]."""
    corners = torch.tensor([[float(figure) for figure in point] for point in stroke.split()]).T
    shaky = (corners - 4.5) / 4.5 + 0.13 * torch.randn(count, *corners.shape)
    slanted = (torch.eye(2) + 0.13 * torch.randn(count, 2, 2)) @ shaky
    moved = slanted + 0.12 * torch.randn(count, 2, 1)
    points: Tensor = functional.interpolate(moved, POINTS, mode="linear", align_corners=True)
    return points


def draw(stroke: str, count: int) -> Tensor:
    """Noisy images of a stroke, with pens of many widths: uint8 [count, 1, SIDE, SIDE]."""
    axis = torch.linspace(-1.45, 1.45, SIDE)
    pixels = torch.cartesian_prod(axis, axis).flip(1).expand(count, -1, -1)
    distance = torch.cdist(pixels, pen_positions(stroke, count).mT).amin(2)
    ink = torch.exp(-((distance / (0.12 + 0.1 * torch.rand(count, 1))) ** 2))
    noisy = (ink + 0.12 * torch.randn_like(ink)).clamp(0, 1)
    return (255 * noisy).to(torch.uint8).view(count, 1, SIDE, SIDE)


def make_set(count: int) -> tuple[Tensor, Tensor]:
    images = torch.cat([draw(stroke, count // 10) for stroke in STROKES])
    labels = torch.arange(10).repeat_interleave(count // 10)
    order = torch.randperm(count)
    return images[order], labels[order]


def block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
        nn.MaxPool2d(2),
    )


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(block(1, 8), block(8, 16), block(16, 32))
        self.head = nn.Linear(32 * (SIDE // 8) ** 2, 10)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(images.float() / 255).flatten(1))
        return logits


def train() -> Classifier:
    model = Classifier()
    images, labels = make_set(TRAINING_IMAGES)
    optimiser = torch.optim.AdamW(model.parameters())
    steps = EPOCHS * math.ceil(TRAINING_IMAGES / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(TRAINING_IMAGES).split(BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(functional.cross_entropy(model(images[batch]), labels[batch]))
            optimiser.step()
            schedule.step()
    model.eval()
    return model


def main() -> None:
    torch.manual_seed(0)
    model = train()
    images, labels = make_set(HELD_OUT_IMAGES)
    with torch.no_grad():
        logits = model(images)
    print(f"held-out accuracy: {(logits.argmax(1) == labels).float().mean():.1%}")
    save_file({"images": images, "labels": labels, "logits": logits}, FOLDER / "digits.safetensors")

    program = torch.export.export(model, (images[:BATCH].clone(),))
    program.example_inputs = None
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # it holds this machine's paths
    torch.export.save(program, FOLDER / "digits.pt2")


if __name__ == "__main__":
    main()
