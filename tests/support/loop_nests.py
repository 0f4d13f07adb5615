"""Random nests of affine loops, with a plain Python run of each in any order of its rounds."""

from itertools import product
from typing import NamedTuple

import numpy as np

NAMES, SIDE = "ijk", 16
TYPE = f"memref<{SIDE}x{SIDE}xi32>"


class Nest(NamedTuple):
    """A nest of loops, with its accesses.

    An access is a buffer's name and, for each axis, a counter's place or None, and a constant.
    """

    ranges: list[range]
    loads: list
    store: tuple

    @property
    def rounds(self):
        return list(product(*self.ranges))

    @property
    def text(self):
        def spelt(access):
            indices = (f"{shift}" if at is None else f"%{NAMES[at]} + {shift}" for at, shift in access[1])
            return f"%{access[0]}[{', '.join(indices)}] : {TYPE}"

        loops = [
            f"affine.for %{n} = {r.start} to {r.stop} step {r.step} {{"
            for n, r in zip(NAMES, self.ranges, strict=False)
        ]
        first, second = map(spelt, self.loads)
        body = f"""%x = affine.load {first}
          %y = affine.load {second}
          %twice = arith.addi %x, %x : i32
          %z = arith.subi %twice, %y : i32
          affine.store %z, {spelt(self.store)}"""
        inside = "\n".join([*loops, body, "}" * len(loops)])
        return f"func.func @main(%a: {TYPE}, %b: {TYPE}) {{\n{inside}\nreturn }}"

    def addresses(self, rounds):
        """The buffer and the byte of each access."""
        places = (_place(access, point) for point in rounds for access in (*self.loads, self.store))
        return [(name, 4 * (row * SIDE + column)) for name, (row, column) in places]

    def run(self, rounds):
        arrays = dict(zip("ab", inputs(), strict=True))
        with np.errstate(over="ignore"):
            for point in rounds:
                x, y = (arrays[name][at] for name, at in (_place(load, point) for load in self.loads))
                name, at = _place(self.store, point)
                arrays[name][at] = x + x - y
        return [array.tolist() for array in arrays.values()]


def inputs():
    return list(np.random.default_rng(0).integers(-1000, 1000, (2, SIDE, SIDE), np.int32))


def random_nest(random):
    depth = random.choice([2, 2, 3])
    starts = [random.randrange(2) for _ in range(depth)]
    ranges = [range(start, start + random.randrange(3, 7), random.choice([1, 1, 1, 2])) for start in starts]
    usual = [random.choice([*range(depth), *range(depth), None]) for _ in range(2)]

    def access():
        counters = usual if random.random() < 0.7 else [random.randrange(depth) for _ in range(2)]
        return random.choice("ab"), [(at, random.randrange(3)) for at in counters]

    return Nest(ranges, [access(), access()], access())


def in_tiles(nest, sizes):
    def tile_of(point):
        return [each.index(at) // size for each, at, size in zip(nest.ranges, point, sizes, strict=True)]

    return sorted(nest.rounds, key=tile_of)


def _place(access, point):
    return access[0], tuple(shift + (0 if at is None else point[at]) for at, shift in access[1])
