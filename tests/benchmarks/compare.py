"""Times Opdock beside libtorch, taking turns, and prints Markdown tables."""

import argparse
from pathlib import Path

import modes
import operators
import process

PARTS = ["call", "modes", "autograd", "small", "large", "process"]


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--filter", default=".", help="only the cases that match this regex")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side (5)")
    parser.add_argument("--seconds", type=float, default=0.05, help="for a case in a turn (0.05)")
    options = parser.parse_args()
    for part in options.parts:
        if part not in PARTS:
            parser.error(f"unknown part {part!r}; the parts are {', '.join(PARTS)}")

    for part in options.parts or PARTS:
        print(f"\n## {part}\n", flush=True)
        if part == "process":
            process.compare(options)
        elif part == "modes":
            modes.compare(options)
        else:
            operators.compare(part, options)


if __name__ == "__main__":
    main()
