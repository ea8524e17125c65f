import math

from ..case import (
    ALL,
    FLOATING,
    HALVES,
    INF,
    NAN,
    NUMERIC,
    Case,
    Tensor,
    counting,
    dense_strides,
    full,
    scalar,
    vector,
)


def total(draw, op):
    dtypes = FLOATING if op.startswith("mean") else ALL
    dtype = draw.dtype(dtypes) if draw.chance(0.3) else None
    # A negative float has no value as uint8, and nor has NaN as any integer.
    value = draw.positive if dtype else draw.choice([draw.plain, draw.special])
    self = draw.tensor(draw.sizes(most_elements=24), draw.dtype(dtypes), value)
    dims = [None if draw.chance(0.1) else draw.dims(self.sizes), draw.flag()] if "." in op else []
    return Case(op, [self, *dims, dtype], floor=8 * draw.scale)


def greatest(draw, op):
    self = draw.any_tensor(value=draw.choice([draw.plain, draw.special]))
    return Case(op, [self, draw.dims(self.sizes), draw.flag()], floor=0)


def running_total(draw, op):
    self, dtype = total(draw, "sum").args
    return Case(op, [self, draw.dim(self.sizes), dtype], floor=8 * draw.scale)


def topk(draw, op):
    """No two elements are equal, since PyTorch leaves the order of ties open."""
    sizes = draw.sizes(most_elements=12)
    order = draw.sample(range(len(sizes)), len(sizes))
    values = draw.sample(range(128), math.prod(sizes))
    self = Tensor(draw.dtype(NUMERIC), values, sizes, dense_strides(sizes, order))
    dim = draw.dim(sizes)
    k = draw.randint(0, sizes[dim]) if sizes else 1
    return Case(op, [self, k, dim, draw.flag()], spoils=False)


def any_along(draw, op):
    self = draw.any_tensor(value=lambda dtype: 0 if draw.flag() else draw.special(dtype))
    return Case(op, [self, draw.dim(self.sizes), draw.flag()])


def softmax(draw, op):
    self = draw.any_tensor(FLOATING, draw.choice([draw.plain, draw.plain, draw.special]))
    last = False if op == "_softmax" else draw.maybe(draw.dtype(FLOATING))
    return Case(op, [self, draw.dim(self.sizes), last], floor=0.25)


def softmax_backward(draw, op):
    output = draw.any_tensor(FLOATING, draw.positive)
    grad = draw.tensor(output.sizes, output.dtype)
    return Case(op, [grad, output, draw.dim(output.sizes), output.dtype], floor=8)


RECIPES = {
    "sum.dim_IntList": (36, total),
    "sum": (9, total),
    "mean.dim": (24, total),
    "mean": (6, total),
    "amax": (24, greatest),
    "cumsum": (24, running_total),
    "topk": (24, topk),
    "any.dim": (18, any_along),
    "_softmax": (21, softmax),
    "softmax.int": (9, softmax),
    "_softmax_backward_data": (12, softmax_backward),
}


def written_cases():
    for half in HALVES:
        yield Case("sum", [full(half, [512])])
        yield Case("sum", [full(half, [4100])])
        yield Case("mean", [full(half, [8], 60000)])
        yield Case("mean", [vector("float32", 1e5, -1e5, 3), half], floor=0)
        yield Case("sum", [vector("float32", 1e5, -1e5, 3), half], floor=0)
        yield Case("_softmax", [vector(half, 1, 2), 0, True], floor=0)
    yield Case("sum", [counting("float32", [65537])])
    yield Case("sum", [vector("int64", 2**53, 1)])
    yield Case("sum", [vector("int64", 2**63 - 1, 1)])
    yield Case("sum", [vector("int8", 1, -1), "bool"])
    yield Case("sum", [vector("float32", 0.5, 0.5, 1.5), "int32"])
    yield Case(
        "sum.dim_IntList", [counting("int8", [2] * 7, [2**d for d in range(7)]), [0, 2, 3, 5]]
    )
    yield Case("sum.dim_IntList", [counting("int8", [2, 2]), [0, -2]])
    yield Case(
        "sum.IntList_out", [vector("float32", 0.5, 0.5), [0], False, None, scalar("int64", 0)]
    )
    yield Case(
        "sum.IntList_out", [vector("float16", 2048, 1), [0], False, None, scalar("float32", 0)]
    )
    for op in ["sum.dim_IntList", "mean.dim"]:
        yield Case(op, [full("float32", [2, 0]), [1]])
    yield Case("amax", [full("float32", [2, 0]), [1]])
    yield Case("amax", [full("float32", [2, 0]), [0]])
    yield Case("amax", [vector("int64", 2**53 + 1, 2**53)])
    yield Case("amax", [vector("float32", 3, 1, 3)])
    yield Case("cumsum", [vector("int64", 2**63 - 1, 1), 0])
    for half in HALVES:
        yield Case("cumsum", [vector(half, 2048, *[1] * 16), 0])
    for k in [-1, 3, 5]:
        for largest in [True, False]:
            yield Case("topk", [vector("float32", 1, NAN, -INF, INF), k, 0, largest])
    yield Case("any.dim", [full("bool", [2, 0]), 1])
    yield Case("any.dim", [Tensor("float64", [1e-300, NAN, -0.0], [3, 1]), 1])
    lines = [-INF, -INF, 0, -INF, -INF, -INF, 1, INF, 2, 1, 2, NAN, 1000, 1000, -1000]
    for dtype in FLOATING:
        yield Case("_softmax", [Tensor(dtype, lines, [5, 3]), 1, False])
        yield Case("_softmax", [Tensor(dtype, lines, [3, 5], [1, 3]), 0, False])
