from dataclasses import replace

from ..case import (
    ALL,
    FLOATING,
    HALVES,
    INF,
    INTEGRAL,
    NAN,
    NUMERIC,
    Case,
    Tensor,
    counting,
    full,
    limits,
    scalar,
    vector,
)

COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
WIDENING = ["exp", "log", "sqrt", "sin", "cos", "erf", "tanh", "sigmoid"]
ACTIVATIONS = ["silu", "gelu", "hardsigmoid", "hardswish"]
SLOPES = [f"{name}_backward" for name in ["threshold", "tanh", "sigmoid", *ACTIVATIONS]]
# ATen's gelu cancels for negative inputs, and the terms of a sum may.
CANCELLING = {"gelu": 2, "add": 4, "sub": 4, "rsub": 4}
# In float32, ATen's results underflow before the exact ones do.
FLOORS = dict.fromkeys([*WIDENING, *ACTIVATIONS, "pow", "atan2"], 1e-30) | CANCELLING
FLOORS |= {"mul": 0, "div": 0, "relu": 0}


def call(op, args):
    return Case(op, args, FLOORS.get(op.partition(".")[0].removesuffix("_")))


def operands(draw, count, dtypes=ALL):
    sizes, dtype = draw.sizes(most_elements=8), draw.dtype(dtypes)
    value = draw.choice([draw.plain, draw.special])
    return [
        draw.tensor(draw.broadcastable(sizes), dtype if draw.flag() else draw.dtype(dtypes), value)
        for _ in range(count)
    ]


def unary(draw, op):
    dtypes = FLOATING if op in ACTIVATIONS else ALL + FLOATING
    self = draw.tensor(draw.sizes(most_elements=6), draw.dtype(dtypes), draw.special)
    return call(op, [self, *[draw.choice(["none", "tanh"])] * (op == "gelu")])


def binary(draw, op):
    name, _, other = op.partition(".")
    args = operands(draw, 2, ["bool", *INTEGRAL] if "and" in name or "xor" in name else ALL)
    if other == "Scalar" or (name in ("add", "sub", "mul", "div") and draw.chance(0.1)):
        args[1] = draw.number()
    if name in ("add", "sub", "rsub") and draw.chance(0.4):
        args.append(draw.choice([2, -1, 0, 0.5, True]))
    return call(op, args)


def slope(draw, op):
    sizes, dtype = draw.sizes(most_elements=8), draw.dtype(FLOATING)
    grad = draw.tensor(sizes, dtype if draw.chance(0.8) else draw.choice(FLOATING))
    at = draw.tensor(draw.broadcastable(sizes), dtype)
    rest = {"threshold_backward": [0, 0.5, -1], "gelu_backward": ["none", "tanh"]}
    return Case(op, [grad, at, *([draw.choice(rest[op])] if op in rest else [])], floor=2)


def clamp(draw, op):
    bounds = [draw.choice([None, -1, 0, 2, 0.1, -1.25, draw.number()]) for _ in range(2)]
    return Case(op, [*operands(draw, 1), *bounds], floor=0)


def dropout(draw, op):
    p, train = draw.choice([0.0, 0.5, 1.0]), draw.flag()
    return Case(op, [draw.any_tensor(FLOATING), p, train], 0, specified=not train or p != 0.5)


def select(draw, op):
    first, second = operands(draw, 2)
    mask = draw.tensor(draw.broadcastable(first.sizes), "bool")
    if op == "masked_fill.Scalar":
        return Case(op, [first, mask, draw.number()])
    return Case(op, [mask, first, second if op == "where.self" else draw.number()])


RECIPES = {
    **dict.fromkeys([*WIDENING, *ACTIVATIONS, "neg", "floor", "relu", "logical_not"], (4, unary)),
    **dict.fromkeys(SLOPES, (6, slope)),
    **{f"{name}.Tensor": (15, binary) for name in ["add", "sub", "mul", "div"]},
    **{f"{name}.Scalar": (9, binary) for name in ["add", "sub", "rsub", "mul", "div"]},
    **{f"{name}.{other}": (6, binary) for name in COMPARISONS for other in ["Tensor", "Scalar"]},
    "bitwise_and.Tensor": (9, binary),
    "bitwise_xor.Tensor": (9, binary),
    **dict.fromkeys(["fmod.Tensor", "pow.Tensor_Tensor", "atan2"], (15, binary)),
    "__and__.Tensor": (3, binary),
    "clamp": (21, clamp),
    "dropout": (9, dropout),
    "dropout_": (9, dropout),
    "where.self": (15, select),
    "where.ScalarOther": (9, select),
    "masked_fill.Scalar": (15, select),
}


def promotion_table():
    for a in ALL:
        for b in ALL:
            yield Case("mul.Tensor", [vector(a, 1), scalar(b, 1)])
            if a < b:
                yield Case("mul.Tensor", [vector(a, 1), vector(b, 1)])
        for number in [True, 2, 0.5]:
            yield Case("mul.Tensor", [vector(a, 1), number])
            yield Case("div.Tensor", [scalar(a, 1), number])
    yield Case("add.Tensor", [1, 2.5])


def extreme_values():
    points = [NAN, INF, -INF, -0.0, 89, -89, 1e-20, -3, 0.7]
    for dtype in FLOATING:
        for op in [*WIDENING, "silu", "hardsigmoid", "hardswish", "relu", "logical_not"]:
            yield call(op, [vector(dtype, *points)])
        for approximate in ["none", "tanh"]:
            yield call("gelu", [vector(dtype, NAN, *points[3:]), approximate])
            yield call("gelu", [vector(dtype, INF, -INF), approximate])
        corners = vector(dtype, INF, -INF, -3, 3, 0, 0.1, 89, -89, NAN)
        for op, *rest in [
            *([op] for op in SLOPES[1:-1]),
            ["gelu_backward", "tanh"],
            ["threshold_backward", 0.1],
        ]:
            yield Case(op, [full(dtype, [9]), corners, *rest], floor=1)
        # ATen's vector and scalar loops disagree on NaN.
        yield Case("hardswish_backward", [full(dtype, [8]), replace(corners, sizes=[8])], floor=1)
        yield call("neg", [corners])
        yield call("floor", [vector(dtype, *points, -0.7)])
        edges = [NAN, INF, -INF, 0, -0.0, 1, -1, 0.5, -3]
        for op in ["fmod.Tensor", "pow.Tensor_Tensor", "atan2"]:
            yield call(op, [Tensor(dtype, edges, [9, 1]), vector(dtype, *edges)])
        yield call("div.Tensor", [vector(dtype, 1, -1, 0, INF), vector(dtype, 0, 0, 0, INF)])
    for name in COMPARISONS:
        yield Case(
            f"{name}.Tensor", [vector("float32", NAN, 0, 1, 1), vector("float32", NAN, -0.0, 2, 0)]
        )
        yield Case(f"{name}.Scalar", [vector("int64", 2**53, 2**53 + 1, 2**53 + 2), 2**53 + 1])
    for dtype in INTEGRAL:
        ends = vector(dtype, *limits(dtype))
        for op in ["add.Tensor", "mul.Tensor"]:
            yield Case(op, [ends, ends])
        yield Case("sub.Tensor", [ends, ends, 3])
        yield Case("neg", [ends])
        yield Case("fmod.Tensor", [ends, vector(dtype, 7)])
        yield Case("pow.Tensor_Tensor", [ends, vector(dtype, 3)])
    yield Case("fmod.Tensor", [vector("int32", 5), vector("int32", 0)])
    yield Case("fmod.Tensor", [vector("int64", 2**53 + 1), vector("int64", 2)])
    yield Case(
        "pow.Tensor_Tensor", [vector("int32", 1, -1, -1, 2, 0), vector("int32", -2, -2, -3, -1, -1)]
    )
    yield Case("add.Scalar", [vector("int64", -(2**53) - 1), 2])
    yield Case("clamp", [vector("int64", 2**53, 2**53 + 2), 2**53 + 1])
    for bounds in [[NAN, 1], [0, NAN], [2, 1], [None, None], [-INF, INF]]:
        yield Case("clamp", [vector("float32", NAN, -5, 5), *bounds])


def narrow_numbers():
    """A plain number or a tensor of no dimensions beside a dtype that cannot hold it."""
    yield Case("div.Scalar", [vector("float16", 3388), 524288])
    for half in HALVES:
        for other in [1e5, scalar("float32", 1e5)]:
            yield call("mul.Tensor", [vector(half, 0.25), other])
            yield call("div.Tensor", [vector(half, 300), other])
        yield Case("eq.Scalar", [vector(half, 0.1), 0.1])
        hidden = vector("bool", True, False)
        for lowest in [-1e9, -3.4028234663852886e38]:
            yield Case("where.ScalarOther", [hidden, vector(half, 1, 2), lowest])
            yield Case("masked_fill.Scalar", [vector(half, 1, 2), hidden, lowest])
        yield call("add.Scalar", [vector(half, -60000), 1e5])
    for dtype in ["uint8", "int8"]:
        values = vector(dtype, 0, 44, 127)
        for number in [300, -1, -300]:
            for op in ["add.Scalar", "eq.Scalar", "lt.Scalar", "clamp"]:
                yield Case(op, [values, number])
            yield Case("clamp", [values, None, number])
            yield Case("add.Tensor", [values, values, number])
            yield Case("where.ScalarOther", [scalar("bool", False), values, number])


def destinations():
    row = counting("float32", [5])
    same = Tensor("float32", [], [5], view_of=0)
    yield Case("add.out", [row, row, 1, same])
    yield Case("mul_.Tensor", [row, same])
    yield Case("add_.Tensor", [counting("float32", [5], offset=1), same])
    yield Case("add_.Tensor", [row, full("float32", [2, 5])])
    yield Case("add_.Scalar", [counting("int32", [5]), 0.5])
    yield Case("relu_", [counting("float32", [2, 5], [0, 1])])
    yield Case("relu.out", [row, full("float32", [0])])
    yield Case("masked_fill_.Scalar", [row, full("bool", [2, 5]), 1])


def written_cases():
    yield from promotion_table()
    yield from extreme_values()
    yield from narrow_numbers()
    yield from destinations()
    for dtype in NUMERIC[::4]:
        yield call("add.Tensor", [counting(dtype, [33], offset=3), counting(dtype, [33], [2], 15)])
    rows, columns = counting("int8", [2, 3]), counting("int8", [2, 3], [1, 2])
    for op in ["add.Tensor", "gt.Tensor", "ge.Tensor"]:
        yield Case(op, [rows, columns])
    yield Case("masked_fill.Scalar", [columns, vector("bool", True, False, False), 7])
    yield Case("gelu", [vector("float32", 1), "fast"])
    yield Case("dropout", [vector("float32", 1), 1.5, False])
    yield Case("where.self", [vector("uint8", 1), vector("int8", 1), vector("int8", 2)])
