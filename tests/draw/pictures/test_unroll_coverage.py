import numpy as np
import pytest

from hlo_viz.draw.pictures.unroll.coverage import coverage
from hlo_viz.passes.buggy import offset_by_factor
from hlo_viz.passes.tiling import Tiling, offsets


def window(start, size):
    return tuple(slice(at, at + length) for at, length in zip(start, size, strict=True))


@pytest.mark.parametrize("seed", range(25))
def test_boxes_agree_with_a_count_of_each_element(seed):
    random = np.random.default_rng(seed)
    tile, factors = random.integers(1, 4, (2, random.integers(1, 4)))
    tiling = Tiling(tuple((tile * factors).tolist()), tuple(tile.tolist()))
    starts, covers = offsets(tiling, offset_by_factor), np.zeros(tiling.shape, int)
    for start in starts:
        covers[window(start, tile)] += 1

    found = coverage(tiling, starts)
    for kind, expected in ((found.overlapping, covers > 1), (found.missing, covers == 0)):
        marked = np.zeros(tiling.shape, bool)
        for box in kind.boxes:
            marked[window(*box)] = True
        assert (marked == expected).all()
        assert kind.total == expected.sum()
    assert len(found.outside) == sum(covers[window(start, tile)].size < tile.prod() for start in starts)
