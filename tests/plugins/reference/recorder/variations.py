"""Cases that follow from another: for an operator's variants, and with a wrong argument."""

from dataclasses import replace

from .case import ALL, Tensor
from .record import dtype_name, outcome, schema_of

# How often to draw again for a case that PyTorch accepts. The last one stands either way.
ATTEMPTS = 4


def in_place(variant, make, draw):
    for _ in range(ATTEMPTS if draw.chance(0.8) else 1):
        case = replace(make(), op=variant)
        if not isinstance(outcome(case), Exception):
            break
    return case


def into_out(variant, make, draw):
    for _ in range(ATTEMPTS):
        case = make()
        results = outcome(case)
        if not isinstance(results, Exception):
            sizes, dtype = list(results[0].shape), dtype_name(results[0])
            break
    else:
        sizes, dtype = [0], "float32"
    out = draw.tensor(sizes, dtype if draw.chance(0.8) else draw.choice(ALL), writable=True)
    omitted = schema_of(variant).arguments[len(case.args) : -1]
    args = [*case.args, *(argument.default_value for argument in omitted), out]
    return replace(case, op=variant, args=args)


def spoiled(case, draw):
    """The case with one argument changed, which often makes it invalid."""
    kinds = [argument.real_type.str() for argument in schema_of(case.op).arguments]
    places = [i for i, arg in enumerate(case.args) if can_spoil(arg, kinds[i])]
    if not places or not case.spoils:
        return case
    args = list(case.args)
    place = draw.choice(places)
    args[place] = spoil(args[place], draw)
    return replace(case, args=args)


def can_spoil(arg, kind):
    return isinstance(arg, Tensor) or (arg is not None and "int" in kind.lower())


def spoil(arg, draw):
    if isinstance(arg, int):
        return draw.choice([-7, -1, 0, arg + 1, 7])
    if isinstance(arg, list):
        return draw.choice([arg[1:], [*arg, 1], [*arg[:-1], draw.choice([-2, 0, 5])]])
    if draw.chance(0.4):
        return draw.tensor(arg.sizes, draw.choice(ALL), draw.positive)
    sizes = [abs(size) for size in spoil(arg.sizes, draw)]
    return Tensor(arg.dtype, arg.values or [1], sizes)
