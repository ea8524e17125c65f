"""Records what PyTorch does with seeded calls of every operator in docs/operators.md.

pytorch_values_test replays the files in values/, and needs no PyTorch. To hunt for disagreements,
record more and larger cases elsewhere, and point the test at them:

    python make_pytorch_values.py --output FOLDER --seed 1 --rounds 30 --scale 3
    OPDOCK_PYTORCH_VALUES=FOLDER pytorch_values_test

A large hunt also reports a few calls that PyTorch's own kernels disagree on, mostly in the strides
of convolutions and in what they refuse.
"""

import argparse
import importlib
import json
import re
import warnings
from pathlib import Path

import torch
from recorder.draw import Draw
from recorder.record import record, schema_of
from recorder.variations import in_place, into_out, spoiled

HERE = Path(__file__).resolve().parent
OPERATORS_PAGE = HERE.parents[2] / "docs" / "operators.md"


def operators_by_family():
    """For each family, a map from an operator to its in-place and out= variants."""
    families = {}
    for section in re.split(r"^## ", OPERATORS_PAGE.read_text(), flags=re.M)[1:]:
        blocks = re.findall(r"```\n(aten::.*?)```", section, flags=re.S)
        names = [re.findall(r"^aten::([\w.]+)\(", block, flags=re.M) for block in blocks]
        families[section.split()[0]] = {first: rest for first, *rest in names}
    return families


def signatures():
    """PyTorch's signature for each operator. It prints defaults in another way than it declares
    them, so ours stands for it if PyTorch reads both as the same."""
    found = {}
    for ours, op in re.findall(r"^(aten::([\w.]+)\(.*)$", OPERATORS_PAGE.read_text(), flags=re.M):
        theirs = str(schema_of(op))
        found[f"aten::{op}"] = ours if str(torch._C.parse_schema(ours)) == theirs else theirs
    return found


def drawn_cases(op, variants, recipe, draw, rounds):
    """A recipe's cases, a third as many for each variant, and as many with a spoiled argument."""
    count, make = recipe
    few = max(2, count // 3) * rounds
    yield from (make(draw, op) for _ in range(count * rounds))
    yield from (spoiled(make(draw, op), draw) for _ in range(few))
    for variant in variants:
        vary = into_out if schema_of(variant).arguments[-1].is_out else in_place
        yield from (vary(variant, lambda: make(draw, op), draw) for _ in range(few))


def write_lines(path, lines):
    texts = dict.fromkeys(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    path.write_text("".join(texts))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--output", type=Path, default=HERE / "values")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=1, help="multiplies the number of cases")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the greatest size")
    parser.add_argument("--messages", action="store_true", help="keep PyTorch's error messages")
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    options.output.mkdir(parents=True, exist_ok=True)
    for family, operators in operators_by_family().items():
        module = importlib.import_module(f"recorder.families.{family}")
        cases = list(module.written_cases())
        for op, variants in operators.items():
            if op not in module.RECIPES:
                parser.error(f"{op} has no cases; add a recipe to recorder/families/{family}.py")
            draw = Draw(f"{options.seed} {op}", options.scale)
            cases += drawn_cases(op, variants, module.RECIPES[op], draw, options.rounds)
        lines = (record(case, options.messages) for case in cases)
        write_lines(options.output / f"{family}.jsonl", lines)
    summary = {"pytorch": torch.__version__, "signatures": signatures()}
    (options.output / "signatures.json").write_text(json.dumps(summary, indent=0) + "\n")


if __name__ == "__main__":
    main()
