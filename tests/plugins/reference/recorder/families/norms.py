from ..case import FLOATING, HALVES, INF, NAN, Case, Tensor, full, vector


def dtypes(draw):
    """Of the input and of the parameters."""
    dtype = draw.dtype(FLOATING)
    return dtype, "float32" if dtype in HALVES and draw.flag() else dtype


def batch_norm(draw, op):
    dtype, parameters = dtypes(draw)
    sizes = draw.sizes(draw.choice([2, 3, 4, 4, 4, 5]), 16)
    weight, bias, mean = (draw.tensor(sizes[1:2], parameters) for _ in range(3))
    variance = draw.tensor(sizes[1:2], parameters, lambda t: draw.positive(t) + 1)
    eps = draw.choice([1e-5, 0.25])
    rest = [False, 0.1, eps, draw.flag()] if op == "batch_norm" else [0.1, eps]
    self = draw.tensor(sizes, dtype)
    return Case(op, [self, draw.maybe(weight), draw.maybe(bias), mean, variance, *rest], floor=4)


def layer_norm(draw, op):
    dtype, parameters = dtypes(draw)
    sizes = draw.sizes(draw.randint(1, 4), 16)
    normalized = sizes[draw.randrange(len(sizes)) :]
    weight, bias = (draw.maybe(draw.tensor(normalized, parameters)) for _ in range(2))
    eps = draw.choice([0.01, 0.25])
    return Case(op, [draw.tensor(sizes, dtype), normalized, weight, bias, eps], floor=4)


RECIPES = {
    "_native_batch_norm_legit_no_training": (21, batch_norm),
    "batch_norm": (12, batch_norm),
    "native_layer_norm": (24, layer_norm),
    "layer_norm": (12, layer_norm),
}


def written_cases():
    yield Case("layer_norm", [vector("float32", 40000, 40001, 40002, 40003), [4]], floor=1)
    yield Case("layer_norm", [vector("float16", 60000, -60000, 1, 2), [4]], floor=1)
    yield Case("layer_norm", [Tensor("float32", [1, NAN, 1, INF, 1, 2], [3, 2]), [2]], floor=1)
    yield Case("native_layer_norm", [full("float32", [2, 0]), [0], None, None, 1e-5])
    yield Case("native_layer_norm", [full("float32", [2]), [2], None, None, 0.0])
    yield Case("layer_norm", [full("float32", [2]), []])
    pair = vector("float16", 1, 2)
    yield Case("layer_norm", [pair, [2], pair, vector("float32", 1, 2)], floor=1)
    images, ones = Tensor("float32", [1, 2, 4, 8], [2, 2]), full("float32", [2])
    yield Case("batch_norm", [images, None, None, ones, ones, True, 0.1, 1e-5, False], floor=1)
    yield Case("batch_norm", [images, None, None, None, None, False, 0.1, 1e-5, False])
    special = Tensor("float32", [NAN, INF, -INF, 1], [2, 2])
    yield Case("batch_norm", [special, ones, ones, ones, ones, False, 0.1, 1e-5, False], floor=1)
