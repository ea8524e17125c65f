"""A call, described without PyTorch."""

import math
from dataclasses import dataclass

INTEGRAL = ["uint8", "int8", "int16", "int32", "int64"]
HALVES = ["float16", "bfloat16"]
FLOATING = [*HALVES, "float32", "float64"]
NUMERIC = INTEGRAL + FLOATING
ALL = ["bool", *NUMERIC]
NAN = math.nan
INF = math.inf


@dataclass(frozen=True)
class Tensor:
    """A view of a storage that `values` fill, repeating as often as needed."""

    dtype: str
    values: list
    sizes: list
    strides: list | None = None  # None means contiguous
    offset: int = 0
    view_of: int | None = None  # an earlier argument, whose storage replaces the values


@dataclass(frozen=True)
class Case:
    op: str
    args: list  # in the schema's order; dtypes and the like go by name
    # None asks for identical floats. Otherwise they may differ by a few roundings of a number as
    # large as the result or, where terms can cancel, as large as this.
    floor: float | None = None
    specified: bool = True  # false if the values are random, uninitialised or left open
    spoils: bool = True  # false if PyTorch does not check the arguments, and may crash


def vector(dtype, *values):
    return Tensor(dtype, list(values), [len(values)])


def scalar(dtype, value):
    return Tensor(dtype, [value], [])


def full(dtype, sizes, value=1):
    return Tensor(dtype, [value], sizes)


def counting(dtype, sizes, strides=None, offset=0):
    """The storage holds 0, 1, 2 and so on, up to a prime."""
    return Tensor(
        dtype, list(range(min(37, reach(sizes, strides, offset)))), sizes, strides, offset
    )


def dense_strides(sizes, order=None):
    """`order` lists the dimensions, outermost first."""
    strides, step = [0] * len(sizes), 1
    for d in reversed(order or range(len(sizes))):
        strides[d] = step
        step *= max(sizes[d], 1)
    return strides


def reach(sizes, strides, offset):
    """How many elements a storage needs for this view."""
    if 0 in sizes:
        return offset
    steps = zip(sizes, strides or dense_strides(sizes), strict=True)
    return offset + 1 + sum((size - 1) * stride for size, stride in steps)


def limits(dtype):
    if dtype == "uint8":
        return 0, 255
    half = 2 ** (int(dtype.removeprefix("int")) - 1)
    return -half, half - 1
