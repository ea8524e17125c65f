"""Seeded sizes, layouts and values."""

import math
import random

from .case import ALL, FLOATING, INF, NAN, Tensor, dense_strides, limits, reach

# A prime, so that the repeats of a long storage line up with no dimension.
MOST_VALUES = 23


class Draw(random.Random):
    def __init__(self, seed, scale):
        super().__init__(seed)
        self.scale = scale

    def chance(self, probability):
        return self.random() < probability

    def flag(self):
        return self.chance(0.5)

    def maybe(self, value):
        return value if self.flag() else None

    def dtype(self, usual=ALL):
        """Now and then one that the operator may refuse."""
        return self.choice(ALL if self.chance(0.05) else usual)

    def size(self, least=0, most=3):
        if least == 0 and self.chance(0.04):
            return 0
        return self.randint(max(least, 1), most * self.scale)

    def sizes(self, rank=None, most_elements=12):
        if rank is None:
            rank = self.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5])
        sizes = [self.size() for _ in range(rank)]
        while math.prod(sizes) > most_elements * self.scale**2:
            d = self.randrange(rank)
            sizes[d] = max(1, sizes[d] - 1)
        return sizes

    def broadcastable(self, sizes):
        if self.flag():
            return sizes
        return [1 if self.chance(0.3) else size for size in sizes[self.randint(0, len(sizes)) :]]

    def dim(self, sizes):
        rank = max(1, len(sizes))
        return self.randrange(-rank, rank)

    def dims(self, sizes, count=None):
        rank = max(1, len(sizes))
        chosen = self.sample(range(rank), self.randint(0, rank) if count is None else count)
        return [d - rank if self.flag() else d for d in chosen]

    def number(self):
        return self.choice([self.flag(), 0, 2, -3, 7, 300, 0.5, -1.25, 0.1, 2.0, 1e5])

    def plain(self, dtype):
        """Floats have few digits, so that their sums and products are exact in float32."""
        if dtype == "bool":
            return self.flag()
        if dtype in FLOATING:
            return self.randint(-8, 8) / 4
        return self.randint(0 if dtype == "uint8" else -9, 9)

    def positive(self, dtype):
        """Within the range of every dtype."""
        return self.flag() if dtype == "bool" else abs(self.plain(dtype))

    def special(self, dtype):
        if dtype == "bool" or self.chance(0.6):
            return self.plain(dtype)
        if dtype in FLOATING:
            return self.choice([NAN, INF, -INF, -0.0, 0.1, -3.3, 10.7, 1e-3])
        return self.choice([*limits(dtype), self.randint(*limits(dtype))])

    def layout(self, sizes, writable):
        """Strides and an offset."""
        rank = len(sizes)
        order = list(range(rank))
        if self.chance(0.35):
            return None, self.choice([0, 0, 0, 1, 3])
        if rank >= 4 and self.flag():
            order = [0, *order[2:], 1]
        elif self.chance(0.6):
            self.shuffle(order)
        gaps = [size + 1 if self.chance(0.15) else size for size in sizes]
        step = self.choice([1, 1, 1, 2])
        strides = [stride * step for stride in dense_strides(gaps, order)]
        if not writable and rank > 0 and self.chance(0.2):
            strides[self.randrange(rank)] = 0
        return (None if strides == dense_strides(sizes) else strides), self.choice([0, 0, 1])

    def tensor(self, sizes, dtype, value=None, writable=False):
        """`value` makes one element for a dtype."""
        strides, offset = self.layout(sizes, writable)
        count = min(MOST_VALUES * self.scale**2, reach(sizes, strides, offset))
        values = [(value or self.plain)(dtype) for _ in range(count)]
        return Tensor(dtype, values, list(sizes), strides, offset)

    def any_tensor(self, dtypes=ALL, value=None):
        return self.tensor(self.sizes(), self.dtype(dtypes), value)
