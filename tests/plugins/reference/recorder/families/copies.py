from ..case import ALL, FLOATING, INF, INTEGRAL, NAN, Case, Tensor, counting, full, limits, vector

FORMATS = ["contiguous_format", "preserve_format", "channels_last", "channels_last_3d"]


def memory_format(draw, tensor):
    """Mostly one that suits the rank."""
    suited = {4: FORMATS[:3], 5: [*FORMATS[:2], FORMATS[3]]}.get(len(tensor.sizes), FORMATS[:2])
    return draw.choice(FORMATS if draw.chance(0.1) else suited)


def options(draw):
    """The dtype, layout, device and pin_memory that many operators take."""
    return [draw.maybe(draw.dtype()), draw.maybe("strided"), draw.maybe("cpu"), draw.maybe(False)]


def copy(draw, op):
    self = draw.any_tensor()
    return Case(
        op, [self, draw.tensor(draw.broadcastable(self.sizes), draw.dtype(), draw.positive)]
    )


def fill(draw, op):
    return Case(op, [draw.any_tensor(), draw.number()])


def convert(draw, op):
    self = draw.any_tensor(value=draw.positive)
    dtype = draw.choice([self.dtype, draw.dtype()])
    how = [False, draw.chance(0.2), draw.maybe(memory_format(draw, self))]
    rest = {
        "_to_copy": [*options(draw), False, how[2]],
        "clone": [how[2]],
        "lift_fresh_copy": [],
        "contiguous": [memory_format(draw, self)],
        "to.dtype_layout": [*options(draw), *how],
        "to.dtype": [dtype, *how],
        "to.device": ["cpu", dtype, *how],
    }
    return Case(op, [self, *rest[op]])


def assert_metadata(draw, op):
    self = draw.any_tensor()
    return Case(op, [self, draw.maybe(self.sizes), self.strides, draw.maybe(self.dtype)])


RECIPES = {
    "copy": (15, copy),
    "fill.Scalar": (12, fill),
    "_to_copy": (12, convert),
    "clone": (15, convert),
    "lift_fresh_copy": (4, convert),
    "contiguous": (12, convert),
    "to.dtype_layout": (10, convert),
    "to.dtype": (12, convert),
    "to.device": (5, convert),
    "_assert_tensor_metadata": (9, assert_metadata),
}


def written_cases():
    # Ties between neighbours of each float, one just past a tie, subnormals and overflow.
    ties = [2049, 2051, 257, 259, 1 + 2**-11 + 2**-30, 1 + 2**-8 + 2**-30, 1 + 2**-24, 65520]
    floats = [*ties, 2**-25, 3 * 2**-25, 1e-40, -0.0, 1e39, NAN, -INF]
    for target in ALL:
        for source in ALL:
            if source in INTEGRAL:
                values = [*limits(source), 0, 3]
            elif source == "bool":
                values = [False, True]
            elif target in INTEGRAL:
                values = [0.5, 1.5, 2.75, -0.75, 127] + ([] if target == "uint8" else [-2.5])
            else:
                values = floats
            yield Case("to.dtype", [vector(source, *values), target])
    # Through float64, the first would round down to a tie.
    for target in FLOATING:
        yield Case("to.dtype", [vector("int64", 2**60 + 2**36 + 1, 2**53 + 1, 2049), target])
    yield Case("to.dtype", [vector("float64", 2.0**62, -(2.0**63)), "int64"])
    yield Case("to.dtype", [vector("float32", NAN, INF, 1e30), "int32"], specified=False)

    for dtype in ["bool", "uint8", "int8", "int64", "float16", "bfloat16", "float32"]:
        for value in [-1, 128, 256, -256, 127.5, -0.5, 65505, 2**53 + 1, 1e39, NAN, INF]:
            yield Case("fill.Scalar", [full(dtype, [2]), value])

    row = counting("float32", [4])
    yield Case("copy_", [row, Tensor("float32", [], [4], view_of=0)])
    yield Case("copy_", [counting("int8", [3], offset=1), Tensor("int8", [], [3], view_of=0)])
    yield Case("copy_", [counting("float32", [2, 4], [0, 1]), row])
    yield Case("copy_", [row, full("float32", [1, 4])])
    yield Case("copy_", [row, 2.5])
    yield Case("fill_.Scalar", [counting("float32", [2, 4], [0, 1]), 3])
    yield Case("lift_fresh_copy", [counting("int8", [2, 3], [1, 2])])
    # Ranks with strides that cannot merge.
    yield Case("contiguous", [counting("int8", [2] * 8, [2**d for d in range(8)])])
