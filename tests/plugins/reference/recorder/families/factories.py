from ..case import INF, NAN, NUMERIC, Case, Tensor
from .copies import memory_format, options


def of_sizes(draw, op):
    sizes = draw.sizes()
    like = draw.tensor(sizes, draw.dtype())
    layout = draw.maybe(memory_format(draw, Tensor("bool", [], sizes)))
    args = {
        "empty.memory_format": [sizes, *options(draw), layout],
        "empty_strided": [sizes, [draw.randint(0, 9) for _ in sizes], *options(draw)],
        "empty_like": [like, *options(draw), layout],
        "full": [sizes, draw.number(), *options(draw)],
        "full_like": [like, draw.number(), *options(draw), layout],
        "zeros_like": [like, *options(draw), layout],
        "ones_like": [like, *options(draw), layout],
        "new_ones": [like, draw.sizes(), *options(draw)],
        "scalar_tensor": [draw.number(), *options(draw)],
    }
    specified = not op.startswith(("empty", "rand"))
    return Case(op, args.get(op, [sizes, *options(draw)]), specified=specified)


def arange(draw, op):
    unit = draw.choice([1, 1, 0.5, 0.3])
    start = 0 if op == "arange" else draw.randint(-3, 5) * unit
    step = draw.choice([1, 2, 3, -1, -2]) * unit if op == "arange.start_step" else 1
    end = start + draw.randint(-1, 6 * draw.scale) * step + draw.choice([0, 0, unit])
    bounds = {"arange": [end], "arange.start": [start, end]}.get(op, [start, end, step])
    return Case(op, [*bounds, draw.maybe(draw.dtype(NUMERIC[1:]))], floor=2)


RECIPES = {
    "empty.memory_format": (9, of_sizes),
    "empty_strided": (6, of_sizes),
    "empty_like": (20, of_sizes),
    "full": (12, of_sizes),
    "full_like": (9, of_sizes),
    "zeros": (5, of_sizes),
    "ones": (5, of_sizes),
    "zeros_like": (5, of_sizes),
    "ones_like": (5, of_sizes),
    "new_ones": (5, of_sizes),
    "scalar_tensor": (9, of_sizes),
    "rand": (9, of_sizes),
    "randn": (9, of_sizes),
    "arange.start_step": (24, arange),
    "arange.start": (8, arange),
    "arange": (8, arange),
}


def written_cases():
    for args in [
        [2**53 + 1, 2**53 + 4, 1],
        [-(2**63), 2**63 - 1, 2**62, "float64"],
        [250, 260, 3, "uint8"],
        [0.5, 3.5, 1, "int32"],
        [0.5, 3.2, 1.5, "int64"],
        [0, 2, 0.5, "int64"],
        [2045, 2053, 1, "float16"],
        [3, 3, -1],
        [0, 1, 0],
        [0, INF, 1],
        [0, 1, NAN],
        [False, True, True],
    ]:
        yield Case("arange.start_step", args)
    for dtype in ["float16", "bfloat16", "float32"]:
        for value in [-1e9, -3.4028234663852886e38, 1e39]:
            yield Case("scalar_tensor", [value, dtype])
            yield Case("full", [[], value, dtype])
    yield Case("zeros", [[2**40, 2**40]])
    yield Case("zeros", [[1] * 17])
