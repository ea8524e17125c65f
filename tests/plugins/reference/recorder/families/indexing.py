import math
from dataclasses import replace

from ..case import NAN, Case, Tensor, counting, full, scalar, vector


def indices(draw, sizes, least, count):
    """From `least` to before `count`."""
    dtype = draw.choice(["int64", "int64", "int32"])
    return draw.tensor(sizes, dtype, lambda _: draw.randrange(least, max(count, 1)))


def gather(draw, op):
    self = draw.any_tensor(value=draw.special)
    dim = draw.dim(self.sizes)
    sizes = [draw.randint(min(1, size), size) for size in self.sizes]
    if sizes:
        sizes[dim] = draw.size()
    return Case(op, [self, dim, indices(draw, sizes, 0, self.sizes[dim] if sizes else 1)])


def scatter_add(draw, op):
    self, dim, chosen = gather(draw, op).args
    src = draw.tensor([size + draw.chance(0.2) for size in chosen.sizes], self.dtype)
    return Case(op, [draw.tensor(self.sizes, self.dtype), dim, chosen, src])


def scatter(draw, op):
    """No place gets two elements, since either might stay."""
    self, dim, chosen, src = scatter_add(draw, op).args
    sizes, places = list(chosen.sizes), self.sizes[dim] if self.sizes else 1
    if sizes:
        sizes[dim] = min(sizes[dim], places)
    inner = math.prod(sizes[dim % len(sizes) + 1 :]) if sizes else 1
    order = draw.sample(range(places), sizes[dim] if sizes else 1)
    values = [order[i // inner % len(order)] for i in range(math.prod(sizes))]
    return Case(op, [self, dim, Tensor(chosen.dtype, values, sizes), src], spoils=False)


def scatter_reduce(draw, op):
    case = scatter_add(draw, op)
    reduce = draw.choice(["sum", "prod", "mean", "amax", "amin"])
    return replace(case, args=[*case.args, reduce, draw.flag()], floor=2)


def index_select(draw, op):
    self = draw.any_tensor(value=draw.special)
    dim = draw.dim(self.sizes)
    sizes = [draw.size()] if self.sizes and draw.chance(0.9) else []
    return Case(op, [self, dim, indices(draw, sizes, 0, self.sizes[dim] if self.sizes else 1)])


def embedding(draw, op):
    weight = draw.tensor(draw.sizes(2), draw.dtype(), draw.special)
    chosen = indices(draw, draw.sizes(most_elements=4), 0, weight.sizes[0])
    return Case(op, [weight, chosen, draw.choice([-1, 0]), draw.flag(), draw.flag()])


def index(draw, op):
    self = draw.tensor(draw.sizes(draw.randint(1, 4), 24), draw.dtype(), draw.special)
    common = draw.sizes(draw.randint(0, 2), 4)
    chosen = [
        indices(draw, draw.broadcastable(common), -size, size) if draw.chance(0.6) else None
        for size in self.sizes[: draw.randint(1, len(self.sizes))]
    ]
    if not any(chosen):
        chosen[-1] = vector("int64", 0, -1)
    return Case(op, [self, chosen])


RECIPES = {
    "gather": (24, gather),
    "index_select": (18, index_select),
    "scatter.src": (18, scatter),
    "scatter_reduce.two": (45, scatter_reduce),
    "scatter_add": (24, scatter_add),
    "embedding": (15, embedding),
    "index.Tensor": (36, index),
}


def written_cases():
    row, matrix = counting("int64", [4]), counting("float32", [4, 2])
    for at in [-1, -4, -5, 3, 4, 2**32, -(2**63)]:
        yield Case("index.Tensor", [row, [vector("int64", at)]])
        yield Case("gather", [row, 0, vector("int64", at)])
        yield Case("scatter_add", [row, 0, vector("int64", at), row])
        yield Case("scatter.src", [row, 0, vector("int64", at), row])
        yield Case("scatter_reduce.two", [row, 0, vector("int64", at), row, "amax"])
        yield Case("index_select", [matrix, 0, vector("int64", at)])
        yield Case("embedding", [matrix, vector("int64", at)])
    # Each index is out of range, though the element that they lead to is in the storage.
    yield Case("index.Tensor", [matrix, [vector("int64", 0), vector("int64", 2)]])
    yield Case("index.Tensor", [matrix, [vector("int64", 0, 1), vector("int64", 0, 1, 0)]])
    yield Case("index.Tensor", [matrix, [scalar("int64", 1)] * 3])
    yield Case("index.Tensor", [row, [vector("bool", True, False, True, True)]])
    yield Case("index.Tensor", [row, [vector("float32", 1)]])
    yield Case("index.Tensor", [row, [vector("int16", 1)]])
    yield Case("index.Tensor", [full("float32", [4, 0]), [vector("int64", 4)]])
    yield Case("embedding", [full("float32", [4, 0]), vector("int64", 4)])
    yield Case("gather", [scalar("int8", 5), 0, vector("int64", 0, 0)])
    yield Case("gather", [row, 0, scalar("int64", 2)])
    yield Case(
        "scatter_add", [full("float32", [2], 0), 0, full("int64", [3]), full("float32", [3])]
    )
    yield Case("scatter_add", [scalar("int8", 5), 0, vector("int64", 0, 0), vector("int8", 1, 2)])
    yield Case("scatter_add", [row, 0, scalar("int64", 2), scalar("int64", 7)])
    yield Case("scatter_add", [matrix, 0, full("int64", [0]), matrix])
    places = vector("int64", 0, 0, 1, 1, 2, 2)
    for reduce in ["sum", "prod", "mean", "amax", "amin"]:
        for dtype, last in [("float32", NAN), ("float32", 3), ("int8", -128)]:
            start, terms = vector(dtype, 1, 0, 5, 7), vector(dtype, -2, -2, 0, 4, 0, last)
            yield Case("scatter_reduce.two", [start, 0, places, terms, reduce], floor=2)
    yield Case("scatter_reduce.two", [row, 0, row, row, "median"])
    cube = counting("int8", [2, 3, 2, 2])
    pair = vector("int64", 1, 0)
    for chosen in [[None, pair, pair], [None, pair, None, pair], [pair, None, pair]]:
        yield Case("index.Tensor", [cube, chosen])
    yield Case("index.Tensor", [counting("int8", [65537]), [vector("int64", 65536, -65537)]])
    same = Tensor("int64", [], [4], view_of=0)
    yield Case("scatter_.src", [row, 0, vector("int64", 3, 2, 1, 0), same])
    yield Case("gather.out", [row, 0, vector("int64", 3, 2, 1, 0), False, same])
