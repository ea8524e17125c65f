from ..case import FLOATING, HALVES, INF, NAN, Case, Tensor, full, vector


def dtypes(draw):
    """Of the input and of the parameters."""
    dtype = draw.dtype(FLOATING)
    return dtype, "float32" if dtype in HALVES and draw.flag() else dtype


def channel_vectors(draw, sizes, dtype):
    """A weight, a bias, a mean and a positive spread."""
    plain = [draw.tensor(sizes[1:2], dtype) for _ in range(3)]
    return *plain, draw.tensor(sizes[1:2], dtype, lambda t: draw.positive(t) + 1)


def batch_sizes(draw):
    return draw.sizes(draw.choice([2, 3, 4, 4, 4, 5]), 16)


def batch_norm(draw, op):
    dtype, parameters = dtypes(draw)
    sizes = batch_sizes(draw)
    weight, bias, mean, variance = channel_vectors(draw, sizes, parameters)
    training = draw.chance(0.7)
    # In training, a small eps magnifies PyTorch's rounding of the mean of equal elements.
    eps = 0.25 if training else draw.choice([1e-5, 0.25])
    rest = {
        "_native_batch_norm_legit_no_training": [mean, variance, 0.1, eps],
        "_native_batch_norm_legit.no_stats": [True, 0.1, 0.25],
        "_native_batch_norm_legit_functional": [mean, variance, training, 0.25, eps],
        "batch_norm": [None, None, True, 0.1, 0.25, draw.flag()]
        if training
        else [mean, variance, False, 0.1, eps, draw.flag()],
    }[op]
    return Case(
        op, [draw.tensor(sizes, dtype), draw.maybe(weight), draw.maybe(bias), *rest], floor=4
    )


def batch_norm_backward(draw, op):
    dtype, parameters = dtypes(draw)
    sizes = [max(size, 1) for size in batch_sizes(draw)]  # PyTorch divides by 0
    weight, _, mean, spread = channel_vectors(draw, sizes, parameters)
    train = draw.chance(0.7)
    statistics = [None, None, mean, spread] if train else [mean, spread, None, None]
    if dtype == parameters and dtype not in HALVES:
        weight = draw.maybe(weight)
    grad, self = (draw.tensor(sizes, dtype) for _ in range(2))
    mask = [draw.chance(0.8) for _ in range(3)]
    return Case(op, [grad, self, weight, *statistics, train, 0.25, mask], floor=256, spoils=False)


def layer_sizes(draw):
    sizes = draw.sizes(draw.randint(1, 4), 16)
    return sizes, sizes[draw.randrange(len(sizes)) :]


def layer_norm(draw, op):
    dtype, parameters = dtypes(draw)
    sizes, normalized = layer_sizes(draw)
    weight, bias = (draw.maybe(draw.tensor(normalized, parameters)) for _ in range(2))
    eps = draw.choice([0.01, 0.25])
    return Case(op, [draw.tensor(sizes, dtype), normalized, weight, bias, eps], floor=4)


def layer_norm_backward(draw, op):
    dtype, parameters = dtypes(draw)
    sizes, normalized = layer_sizes(draw)
    per_row = sizes[: -len(normalized)] + [1] * len(normalized)
    # PyTorch ignores the strides of these two.
    mean, rstd = (
        Tensor(parameters, [make(parameters) for _ in range(7)], per_row)
        for make in (draw.plain, draw.positive)
    )
    weight, bias = (draw.tensor(normalized, parameters) for _ in range(2))
    if dtype == parameters:
        weight, bias = draw.maybe(weight), draw.maybe(bias)
    grad, self = (draw.tensor(sizes, dtype) for _ in range(2))
    mask = [tensor is not None and draw.chance(0.8) for tensor in (self, weight, bias)]
    return Case(
        op, [grad, self, normalized, mean, rstd, weight, bias, mask], floor=256, spoils=False
    )


RECIPES = {
    "_native_batch_norm_legit_no_training": (21, batch_norm),
    "_native_batch_norm_legit.no_stats": (12, batch_norm),
    "_native_batch_norm_legit_functional": (21, batch_norm),
    "batch_norm": (12, batch_norm),
    "native_batch_norm_backward": (21, batch_norm_backward),
    "native_layer_norm": (24, layer_norm),
    "layer_norm": (12, layer_norm),
    "native_layer_norm_backward": (18, layer_norm_backward),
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
    functional = "_native_batch_norm_legit_functional"
    shifted = Tensor("float32", [40000, 40001, 40002, 40003], [4, 1])
    one = full("float32", [1])
    yield Case(functional, [shifted, None, None, one, one, True, 0.5, 1e-5], floor=4096)
    yield Case(functional, [full("float32", [1, 2]), None, None, ones, ones, True, 0.5, 0.0])
    yield Case(functional, [full("float32", [0, 2]), None, None, ones, ones, True, 0.5, 0.0])
    yield Case("batch_norm", [images, None, None, ones, None, True, 0.1, 1e-5, False])
