import math

from ..case import Case, counting, dense_strides, full
from ..record import outcome


def source(draw, least_rank=0):
    sizes = draw.sizes(draw.randint(least_rank, 4))
    return draw.tensor(sizes, draw.dtype(), lambda dtype: draw.randint(0, 9))


def other_sizes(draw, sizes):
    """The same number of elements, with neighbours merged, split or swapped."""
    sizes = list(sizes) or [1]
    for _ in range(draw.randint(0, 3)):
        d = draw.randrange(len(sizes))
        if draw.flag():
            sizes[d : d + 2] = [math.prod(sizes[d : d + 2])]
        else:
            factor = draw.choice([f for f in range(1, sizes[d] + 2) if sizes[d] % f == 0])
            sizes[d : d + 1] = [factor, sizes[d] // factor]
    if draw.chance(0.3):
        sizes[draw.randrange(len(sizes))] = -1
    return sizes


def view(draw, op):
    self = source(draw)
    sizes = self.sizes
    dim = draw.dim(sizes)
    size = sizes[dim] if sizes else 1
    expanded = [draw.choice([-1, n, draw.size() if n == 1 else n]) for n in sizes]
    bounds = [draw.maybe(draw.randint(-size - 2, size + 2)) for _ in range(2)]
    rest = {
        "view": [other_sizes(draw, sizes)],
        "reshape": [other_sizes(draw, sizes)],
        "flatten.using_ints": [dim, draw.choice([-1, draw.dim(sizes)])],
        "expand": [[2] * draw.flag() + expanded],
        "permute": [draw.dims(sizes, len(sizes))],
        "transpose.int": [dim, draw.dim(sizes)],
        "unsqueeze": [draw.dim([*sizes, 1])],
        "squeeze.dims": [draw.dims(sizes)],
        "squeeze.dim": [dim],
        "select.int": [dim, draw.randint(-size, size)],
        "slice.Tensor": [dim, *bounds, draw.randint(1, 3)],
    }
    return Case(op, [self, *rest.get(op, [])])


def bitcast(draw, op):
    widths = [
        ["uint8", "int8"],
        ["int16", "float16", "bfloat16"],
        ["int32", "float32"],
        ["int64", "float64"],
    ]
    dtypes = draw.choice(widths)
    self = draw.tensor(draw.sizes(), draw.choice(dtypes), draw.positive)
    return Case(op, [self, draw.choice(dtypes)], spoils=False)


def as_strided(draw, op):
    sizes = draw.sizes(draw.randint(0, 3), 6)
    strides = [draw.randint(0, 4) for _ in sizes]
    self = counting("int16", [9], offset=draw.randint(0, 2))
    return Case(op, [self, sizes, strides, draw.maybe(draw.randint(0, 4))])


def taken(draw, name):
    """A view's arguments, and a tensor of the sizes that it has if PyTorch accepts them."""
    case = as_strided(draw, name) if name == "as_strided" else view(draw, name)
    results = outcome(case)
    sizes = [1] if isinstance(results, Exception) else list(results[0].shape)
    dtype = case.args[0].dtype if draw.chance(0.8) else draw.dtype()
    return case.args, draw.tensor(sizes, dtype, draw.positive)


VIEWS = {"slice": "slice.Tensor", "select": "select.int", "as_strided": "as_strided"}


def scatter(draw, op):
    (self, *where), src = taken(draw, VIEWS[op.removesuffix("_scatter")])
    return Case(op, [self, src, *where])


def backward(draw, op):
    (self, *where), grad = taken(draw, VIEWS[op.removesuffix("_backward")])
    if op == "slice_backward":
        where[1:3] = [where[1] or 0, 2**63 - 1 if where[2] is None else where[2]]
    return Case(op, [grad, self.sizes, *where])


RECIPES = {
    "alias": (3, view),
    "lift_fresh": (3, view),
    "detach": (3, view),
    "detach_": (3, view),
    "as_strided": (12, as_strided),
    "view": (30, view),
    "view.dtype": (12, bitcast),
    "reshape": (24, view),
    "flatten.using_ints": (15, view),
    "expand": (15, view),
    "permute": (9, view),
    "transpose.int": (9, view),
    "t": (9, view),
    "unsqueeze": (9, view),
    "squeeze.dims": (9, view),
    "squeeze.dim": (9, view),
    "squeeze": (6, view),
    "select.int": (15, view),
    "slice.Tensor": (24, view),
    **{f"{name}_scatter": (15, scatter) for name in VIEWS},
    "slice_backward": (9, backward),
    "select_backward": (9, backward),
}


def written_cases():
    row, nothing = counting("float32", [4]), full("float32", [0, 2])
    for sizes in [[-1, -1], [3, -1], [2**62, 2**62], [], [2, 2]]:
        yield Case("view", [row, sizes])
    for sizes in [[-1, 0], [-1, 3], [5, 0]]:
        yield Case("view", [nothing, sizes])
    yield Case("view.dtype", [row, "int16"])
    yield Case("expand", [row, [-1, 4]])
    yield Case("expand", [counting("float32", [1, 4]), [4]])
    yield Case("as_strided", [row, [2], [-1], 2])
    yield Case("as_strided", [row, [2, 2], dense_strides([2, 2]), 1])
    yield Case("permute", [counting("float32", [2, 2]), [0, -2]])
    for bounds in [[-(2**63), 2**63 - 1, 1], [1, 2**63 - 1, 2**62], [3, 1, 1], [0, 4, 0]]:
        yield Case("slice.Tensor", [row, 0, *bounds])
    yield Case("select.int", [row, 0, -(2**63)])
