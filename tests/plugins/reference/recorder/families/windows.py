from ..case import FLOATING, INF, NAN, Case, Tensor, counting, full
from ..record import outcome


def each_or_one(draw, count, make):
    return [make() for _ in range(count if draw.chance(0.8) else 1)]


def convolution(draw, op):
    dtype = draw.choice(FLOATING)
    spatial = {"conv1d": 1, "conv2d": 2}.get(op) or draw.choice([1, 2, 2, 3])
    transposed = op == "convolution" and draw.chance(0.4)
    groups = draw.choice([1, 1, 2])
    batch, ins, outs = draw.size(most=2), draw.size(1, 2), draw.size(1, 2)
    kernel = [max(1, size) for size in draw.sizes(spatial, 4)]
    image = [k + draw.randint(0, max(1, 3 - spatial) * draw.scale) for k in kernel]
    stride, dilation = (
        each_or_one(draw, spatial, lambda: draw.choice([1, 1, 2])) for _ in range(2)
    )
    padding = each_or_one(draw, spatial, lambda: draw.choice([0, 0, 1]))
    unbatched = op != "convolution" and draw.chance(0.2)
    args = [
        draw.tensor([batch] * (not unbatched) + [ins * groups, *image], dtype),
        draw.tensor(
            [ins * groups, outs, *kernel] if transposed else [outs * groups, ins, *kernel], dtype
        ),
        draw.maybe(draw.tensor([outs * groups], dtype)),
        stride,
        padding,
        dilation,
    ]
    if op == "convolution":
        args += [transposed, [draw.randrange(step) if transposed else 0 for step in stride]]
    return Case(op, [*args, groups], floor=8 * draw.scale)


def images(draw, value):
    sizes = draw.sizes(draw.choice([1, 2, 2]), 3) + [draw.size(1, 5) for _ in range(2)]
    return draw.tensor(sizes, draw.dtype(FLOATING), value)


def max_pool(draw, op):
    self = images(draw, draw.choice([draw.plain, draw.special]))
    kernel = each_or_one(draw, 2, lambda: draw.randint(1, 3))
    stride = draw.choice([[], each_or_one(draw, 2, lambda: draw.randint(1, 3))])
    padding = [draw.randint(0, size // 2) for size in kernel]
    dilation = [draw.choice([1, 1, 2]) for _ in range(2)]
    return Case(op, [self, kernel, stride, padding, dilation, draw.flag()], floor=0)


def adaptive_pool(draw, op):
    size = [1, 1] if draw.chance(0.25) else [draw.size(most=4) for _ in range(2)]
    return Case(op, [images(draw, draw.plain), size], floor=2)


def accepted(draw, make, op):
    """A case that PyTorch accepts, and its results, which are not empty."""
    while True:
        case = make(draw, op)
        results = outcome(case)
        if not isinstance(results, Exception) and results[0].numel() > 0:
            return case.args, results


def convolution_backward(draw, op):
    (self, weight, _, *rest), (result,) = accepted(draw, convolution, "convolution")
    grad = draw.tensor(list(result.shape), self.dtype)
    # Some of PyTorch's kernels give the weight's gradient whenever they give the bias's.
    mask = draw.choice([[True] * 3, [True, True, False], [True, False, False], [False, True, True]])
    args = [grad, self, weight, [result.size(1)], *rest, mask]
    return Case(op, args, floor=8 * draw.scale, spoils=False)


def max_pool_backward(draw, op):
    while True:
        args, (_, indices) = accepted(draw, max_pool, "max_pool2d_with_indices")
        if args[0].dtype in FLOATING and args[4] == [1, 1]:  # no window is without elements
            break
    sizes = list(indices.shape)
    places = Tensor("int64", indices.flatten().tolist(), sizes)
    return Case(op, [draw.tensor(sizes, args[0].dtype), *args, places], floor=0, spoils=False)


def adaptive_pool_backward(draw, op):
    (self, _), (result,) = accepted(draw, adaptive_pool, "_adaptive_avg_pool2d")
    return Case(op, [draw.tensor(list(result.shape), self.dtype), self], floor=8, spoils=False)


RECIPES = {
    "convolution": (36, convolution),
    "convolution_backward": (30, convolution_backward),
    "conv1d": (9, convolution),
    "conv2d": (15, convolution),
    "max_pool2d_with_indices": (30, max_pool),
    "max_pool2d_with_indices_backward": (12, max_pool_backward),
    "max_pool2d": (12, max_pool),
    "_adaptive_avg_pool2d": (15, adaptive_pool),
    "adaptive_avg_pool2d": (12, adaptive_pool),
    "_adaptive_avg_pool2d_backward": (12, adaptive_pool_backward),
}


def written_cases():
    windows = [NAN, 1, 3, 2, 1, NAN, 3, 2, 1, 3, 2, NAN, NAN, 1, NAN, 2, 1, 7, 7, 7, *[-INF] * 4]
    for op in ["max_pool2d", "max_pool2d_with_indices"]:
        for dtype in FLOATING:
            yield Case(op, [Tensor(dtype, windows, [1, 6, 2, 2]), [2, 2]])
            yield Case(op, [Tensor(dtype, windows, [1, 2, 2, 2], [8, 1, 4, 2]), [2, 2]])
        yield Case(op, [full("float32", [1, 2, 2], -1), [2], [1], [1]])
        yield Case(op, [counting("float32", [1, 3, 3]), [2], [], [0], [1], True])
        yield Case(op, [counting("int32", [1, 2, 2]), [2]])
        yield Case(op, [full("float32", [1, 1, 1]), [2], [1], [1], [2]])

    # A grey image that was permuted from NHWC.
    yield Case(
        "conv2d", [counting("float32", [1, 1, 2, 2], [4, 1, 2, 1]), full("float32", [2, 1, 1, 1])]
    )
    yield Case(
        "conv1d", [counting("float32", [1, 2, 3]), counting("float32", [2, 2, 2], [4, 1, 2])]
    )
    # A slice of the channels of a channels-last tensor.
    sliced = counting("float32", [1, 2, 2, 3], [24, 1, 12, 4], 1)
    yield Case("conv2d", [sliced, counting("float32", [2, 2, 1, 2])])
    yield Case("adaptive_avg_pool2d", [sliced, [1, 2]], floor=1)
    yield Case("adaptive_avg_pool2d", [full("float16", [1, 70, 70]), [1, 2]])
    yield Case("conv2d", [counting("int64", [1, 1, 2, 2]), counting("int64", [1, 1, 2, 2])])
    yield Case("conv1d", [full("bfloat16", [1, 512, 1]), full("bfloat16", [1, 512, 1])])
    yield Case(
        "conv1d", [Tensor("float32", [1, NAN, 2, 3, INF], [1, 1, 5]), full("float32", [1, 1, 2])]
    )
    yield Case(
        "conv1d", [counting("float32", [1, 1, 65537]), full("float32", [1, 1, 1]), None, [32768]]
    )
    yield Case("conv1d", [full("float32", [1, 0, 2]), full("float32", [2, 0, 1])])
