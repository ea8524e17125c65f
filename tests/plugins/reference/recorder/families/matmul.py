from ..case import FLOATING, INF, NAN, NUMERIC, Case, Tensor, counting, full, vector

ATTENTION = "scaled_dot_product_attention"


def product(draw, op):
    dtype = draw.dtype(NUMERIC + FLOATING)
    # Large integers wrap. What a library makes of infinite terms depends on their order.
    value = draw.plain if dtype in FLOATING else draw.special
    m, k, n = draw.sizes(3, 24)
    batch = draw.sizes(
        {"bmm": 1, "matmul": draw.randint(0, 2), "linear": draw.randint(0, 2)}.get(op, 0), 3
    )
    if op == "linear":
        sizes = [[*batch, m, k] if draw.chance(0.85) else [k], [n, k]] + [[n]] * draw.flag()
    elif op == "matmul":
        left, right = [*draw.broadcastable(batch), m, k], [*draw.broadcastable(batch), k, n]
        sizes = [[k] if draw.chance(0.2) else each for each in (left, right)]
    else:
        sizes = [draw.broadcastable([m, n])] * (op == "addmm") + [[*batch, m, k], [*batch, k, n]]
    args = [draw.tensor(each, dtype, value) for each in sizes]
    if op == "addmm":
        args += [draw.choice([1, 1, 0, 2, -1, 0.5, 2.5]) for _ in range(2)]
    return Case(op, args, floor=4 * draw.scale)


def attention(draw, op):
    dtype = draw.dtype(FLOATING)
    batch = draw.sizes(draw.choice([0, 1, 2, 2, 2, 3]), 4)
    queries, keys, e, v = draw.sizes(4, 24)
    v = draw.choice([e, v])
    grouped = bool(batch) and draw.chance(0.25)
    shared = [1 if draw.chance(0.1) else size for size in batch]
    if grouped:
        batch = [*batch[:-1], batch[-1] * 2]
    sizes = [[*batch, queries, e], [*shared, keys, e], [*shared, keys, v]]
    mask_sizes = [*draw.broadcastable(batch), draw.choice([1, queries]), keys]
    mask = draw.choice(
        [
            None,
            None,
            draw.tensor(mask_sizes, "bool"),
            draw.tensor(
                mask_sizes,
                dtype,
                lambda t: -INF if t in FLOATING and draw.chance(0.3) else draw.plain(t),
            ),
        ]
    )
    how = [0.0, mask is None and draw.flag(), draw.choice([None, None, 0.5, -0.25]), grouped]
    return Case(op, [*(draw.tensor(each, dtype) for each in sizes), mask, *how], floor=4)


RECIPES = {
    "bmm": (15, product),
    "mm": (15, product),
    "addmm": (18, product),
    "linear": (21, product),
    "matmul": (33, product),
    ATTENTION: (36, attention),
}


def written_cases():
    one = full("float32", [1, 1])
    repeated = Tensor("float32", [1], [3, 2, 32], [0, 32, 1])
    yield Case("bmm", [repeated, full("float32", [3, 32, 1])])
    yield Case("bmm", [full("float32", [1, 2, 0]), full("float32", [1, 0, 2])])
    yield Case("addmm", [full("float32", [1], NAN), one, one, 0])
    yield Case(
        "addmm", [full("float32", [2], NAN), full("float32", [2, 0]), full("float32", [0, 2]), 0]
    )
    yield Case("addmm", [full("int8", [1]), full("int8", [1, 1]), full("int8", [1, 1]), 300])
    identity = Tensor("float32", [1, 0, 0, 1], [2, 2])
    yield Case("mm", [identity, full("float32", [2, 2], 1 + 2**-20)])
    yield Case("mm", [full("int64", [1, 1], 2**53 + 1), full("int64", [1, 1], 3)])
    yield Case("mm", [Tensor("float32", [INF, 1, NAN, 1], [2, 2]), identity])
    for half in ["float16", "bfloat16"]:
        yield Case("mm", [full(half, [1, 4100]), full(half, [4100, 1])])
    yield Case("matmul", [counting("float32", [65537]), full("float32", [65537])])
    yield Case("matmul", [full("float32", []), one])
    matrix = counting("float32", [2, 2])
    yield Case("linear", [matrix, vector("float32", 1, 2)])
    yield Case("linear", [matrix, matrix, matrix])
    yield Case("linear", [matrix, matrix, full("float32", [])])
    yield Case(
        "mm.out", [matrix, matrix, Tensor("float32", [], [2, 2], view_of=0)], specified=False
    )

    for dtype in ["float32", "bfloat16"]:
        qkv = [counting(dtype, [1, 1, 2, 2])] * 3
        hidden_row = Tensor("bool", [False, False, True, False], [2, 2])
        yield Case(ATTENTION, [*qkv, hidden_row], floor=1)
        yield Case(ATTENTION, [*qkv, Tensor(dtype, [0, 0, -INF, -INF], [2, 2])], floor=1)
        yield Case(ATTENTION, [*qkv, Tensor("float32", [0, -1, -2, 0], [2, 2])], floor=1)
        yield Case(ATTENTION, [Tensor(dtype, [NAN, 1, 1, 1], [1, 1, 2, 2]), *qkv[1:]], floor=1)
    yield Case(ATTENTION, [matrix, matrix, matrix, hidden_row, 0.0, True], floor=1)
    yield Case(ATTENTION, [matrix, matrix, matrix, None, 0.5], specified=False)
    yield Case(ATTENTION, [matrix, counting("float32", [2, 2, 2]), matrix], floor=1)
    heads = [counting("float32", [1, count, 1, 1]) for count in (4, 2, 2)]
    yield Case(ATTENTION, heads, floor=1)
    # Heads that were split from a projection: the result must merge again as a view.
    split = counting("float32", [1, 2, 3, 2], [12, 2, 4, 1])
    yield Case(ATTENTION, [split] * 3, floor=4)
