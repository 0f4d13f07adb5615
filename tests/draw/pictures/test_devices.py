import numpy as np
import pytest
from jax import lax, shard_map
from jax.sharding import PartitionSpec as P

import hlo_viz as viz
from hlo_viz.draw.pictures import devices
from hlo_viz.draw.pictures.devices.moves import ends_of, is_a_reduction, moves_of
from hlo_viz.draw.pictures.devices.views import view_of
from hlo_viz.ir.collectives import kind_of
from tests.support.pictures import Drawn

COLLECTIVES = {
    "all_gather": lambda x: lax.all_gather(x, "a", axis=1, tiled=True),
    "all_reduce": lambda x: lax.psum(x, "b"),
    "reduce_scatter": lambda x: lax.psum_scatter(x, "a", scatter_dimension=0, tiled=True),
    "all_to_all": lambda x: lax.all_to_all(x, "b", 1, 1, tiled=True),
    "collective_permute": lambda x: lax.ppermute(x, "a", [(0, 1)]),
}


def part_of(array, part):
    return np.split(array, part.total, axis=1 if part.is_across else 0)[part.place]


@pytest.mark.parametrize("kind", COLLECTIVES)
def test_the_tiles_move_as_real_devices_move_the_numbers(kind):
    xla, x, each = viz.Xla(mesh={"a": 2, "b": 2}), np.arange(32, dtype="i").reshape(8, 4), P(("a", "b"))
    trace = xla.trace(
        shard_map(COLLECTIVES[kind], in_specs=each, out_specs=each, check_vma=False), xla.shard(x, each)
    )
    step = next(filter(devices.suits, trace))
    (op,) = (op for op in step.after.walk() if kind_of(op))
    assert step.title == "spmd-partitioning" and kind_of(op) == kind
    had, got = np.split(x, 4), np.zeros((4, *ends_of(op)[1].type.static_dims), "i")
    for move in moves_of(op, 4):
        place = part_of(got[move.receiver], move.received)
        assert is_a_reduction(op) or not place.any()
        place += part_of(had[move.sender], move.sent)
    np.testing.assert_array_equal(np.concatenate(got), trace.executable(x)[0])


def test_the_lab_names_the_collective_what_it_sends_and_its_bytes(tmp_path):
    lab = viz.ShardLab()
    figure = viz.export(lab, tmp_path / "lab.svg")[0].read_text()
    assert devices.suits(lab.trace[lab.step]) and "all-reduce of dot" in figure and "384 B" in figure
    lab.a, lab.devices = "rows", "2"
    assert lab.devices == 2 and "all-gather of %b over devices, each sends 128 B" in Drawn(lab).text()
    Drawn(lab).assert_legible()
    lab.b = "whole"
    assert "No collective" in Drawn(lab).text()
    lab.b = "diagonals"
    assert "b is one of 'rows'" in lab._problem and "No collective" in Drawn(lab).text()
    with pytest.raises(viz.HloVizError, match="devices is 2, 4 or 8"):
        viz.ShardLab(devices=3)


def test_columns_are_seen_to_become_rows():
    lab = viz.ShardLab("columns", "whole", "rows")
    step = lab.trace[lab.step]
    (view,) = (view_of(step.graph_after, op) for op in step.created if kind_of(op))
    assert [(side.value.type.shape, side.is_across) for side in (view.has, view.gets)] == [
        ((8, 2), False),
        ((2, 8), True),
    ]
