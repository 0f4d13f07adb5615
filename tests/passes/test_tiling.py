import numpy as np
import pytest

from hlo_viz import HloVizError
from hlo_viz.passes.tiling import as_tile, cut, fits_in_one_tile, offsets


@pytest.mark.parametrize(
    ("shape", "tile", "factors", "starts"),
    [
        ((4, 4), (2, 2), (2, 2), [(0, 0), (0, 2), (2, 0), (2, 2)]),
        ((8,), (4,), (2,), [(0,), (4,)]),
        ((6, 4), (2, 4), (3, 1), [(0, 0), (2, 0), (4, 0)]),
        ((2, 6), (3,), (2, 2), [(0, 0), (0, 3), (1, 0), (1, 3)]),
    ],
)
def test_offsets_are_row_major(shape, tile, factors, starts):
    tiling = cut(shape, tile)
    assert (tiling.factors, tiling.count, offsets(tiling)) == (factors, len(starts), starts)


def test_tiles_cover_each_element_once():
    rng = np.random.default_rng(0)
    for _ in range(100):
        tile, factors = rng.integers(1, 5, (2, rng.integers(1, 5)))
        tiling = cut(as_tile(tile * factors), as_tile(tile))
        covered = np.zeros(tiling.shape, int)
        for start in offsets(tiling):
            covered[tuple(map(slice, start, start + tile))] += 1
        assert (covered == 1).all()


def test_what_fits_in_one_tile():
    assert all(fits_in_one_tile(shape, (2, 2)) for shape in [(), (2,), (1, 2), (1, 2, 2)])
    assert not any(fits_in_one_tile(shape, (2, 2)) for shape in [(3,), (1, 4), (2, 2, 2)])


def test_the_limit_is_4096_tiles():
    assert cut((64, 64), (1,)).count == 4096
    with pytest.raises(HloVizError, match="4,097 tiles, past the limit of 4,096"):
        cut((4097,), (1,))


@pytest.mark.parametrize("tile", [4, [4], np.int32(4), np.array([4]), np.array(4)])
def test_ways_to_give_a_tile(tile):
    assert as_tile(tile) == (4,)


@pytest.mark.parametrize("tile", [(), 0, (2, -2), (2.0, 2), "2x2", b"22", None, (True, 2), [[2, 2]], {2, 4}])
def test_bad_tiles(tile):
    with pytest.raises(HloVizError, match="tile must be positive whole numbers"):
        as_tile(tile)
