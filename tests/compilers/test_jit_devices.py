"""A mesh in a process that has one device. JAX's own shardings are the judge."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import AbstractMesh, NamedSharding
from jax.sharding import PartitionSpec as P

import hlo_viz as viz
from hlo_viz.ir.collectives import kind_of
from hlo_viz.ir.devices import Mesh, Sharding, placement_in

A = np.arange(64, dtype="f").reshape(8, 8) / 64
ROWS = viz.Xla(mesh={"rows": 4})
GRID = viz.Xla(mesh={"rows": 2, "columns": 2})


def collectives(module):
    return [op for op in module.walk() if kind_of(op)]


def specs(names):
    """Every way to split two dimensions over some of the axes."""
    for count in range(len(names) + 1):
        for order in itertools.permutations(names, count):
            yield from ((order[:cut], order[cut:]) for cut in range(count + 1))


def test_xlas_text_of_each_spec_reads_as_that_spec():
    axes = {"c": 2, "a": 3, "b": 2}
    whole = np.arange(144).reshape(12, 12)
    for spec in specs(list(axes)):
        named = NamedSharding(AbstractMesh(tuple(axes.values()), tuple(axes)), P(*(x or None for x in spec)))
        sharding = Sharding.parse(str(named._to_xla_hlo_sharding(2)), 12)
        dimensions = ", ".join("{" + ", ".join(map(repr, names)) + "}" for names in spec)
        assert Sharding.parse(f"{{mesh['c'=2,'a'=3,'b'=2], [{dimensions}]}}", 12) == sharding
        said = [f"dimension {n} over {' and '.join(names)}" for n, names in enumerate(spec) if names]
        assert sharding.words(Mesh(axes)) == (", ".join(said) or "replicated")
        shards = sharding.split(whole)
        assert {shard.shape for shard in shards} == {named.shard_shape(whole.shape)}
        np.testing.assert_array_equal(sharding.join(shards), whole)


def test_the_halves_of_an_axis():
    sharding = Sharding.parse("{mesh['a'=4], device_ids=(3,2,1,0), [{'a':(2)2}, {'a':(1)2, ?}]}", 4)
    assert sharding == Sharding((2, 2), ((1, 1), (0, 1), (1, 0), (0, 0)))


def test_a_matmul_gets_its_all_reduce_and_every_step_keeps_the_names(tmp_path):
    trace = GRID.trace(
        lambda a, b, unused: a @ b, GRID.shard(A, P("columns", "rows")), GRID.shard(A, P("rows")), 1
    )
    (op,) = collectives(trace.result)
    assert (op.short_name, op.attr("hlo_viz.axes"), op.attr("hlo_viz.cause")) == (
        "all_reduce",
        "rows",
        "dot_general",
    )
    for module in trace.module, *(step.after for step in trace):
        words = [notes.get("hlo_viz.sharding") for notes in module.functions["main"].attr("arg_attrs")]
        assert words[1].removeprefix("of ") == "8x8 f32, dimension 0 over rows" and words[2] is None
    assert "all_reduce over rows" in trace.maker(op.id).explanation
    assert not placement_in(trace.module.op, trace.module.functions["main"]).is_partitioned
    reread = viz.parse(str(trace.result))
    placement = placement_in(reread.op, reread.functions["main"])
    assert list(placement.mesh.axes) == ["rows", "columns"] and len(placement.arguments) == 3
    assert [each.words(placement.mesh) for each in placement.results] == ["dimension 0 over columns"]
    np.testing.assert_allclose(trace.executable(A, A, 1)[0], A @ A, rtol=1e-6)
    (svg,) = viz.export(trace.result, tmp_path / "sharded.svg")
    assert all(words in svg.read_text() for words in ("over rows, each sends 128 B", "dimension 0 over rows"))


RING = [(n, (n + 1) % 4) for n in range(4)]
# Each device holds 4x8 floats, which are 128 bytes.
SENT = {
    "all_reduce": (lambda x: lax.psum(x, "rows"), 192),
    "all_gather": (lambda x: lax.all_gather(x, "rows", tiled=True), 384),
    "reduce_scatter": (lambda x: lax.psum_scatter(x, "rows", tiled=True), 96),
    "all_to_all": (lambda x: lax.all_to_all(x, "rows", 1, 0, tiled=True), 96),
    "collective_permute": (lambda x: lax.fori_loop(0, 3, lambda _, y: lax.ppermute(y, "rows", RING), x), 384),
}


@pytest.mark.parametrize("kind", SENT)
def test_the_bytes_that_a_device_sends(kind):
    body, sent = SENT[kind]
    function = jax.shard_map(body, in_specs=P("rows"), out_specs=P("rows"))
    trace = ROWS.trace(function, ROWS.shard(np.vstack([A, A]), P("rows")))
    assert [(kind_of(op), op.attr("hlo_viz.axes")) for op in collectives(trace.result)] == [(kind, "rows")]
    assert viz.cost(trace.result).sent == sent and not trace.executable.has_function


def test_a_pytree_and_a_constraint_also_run_with_no_jit():
    def function(params):
        return lax.with_sharding_constraint(jnp.sin(params["w"]) + params["b"], P(None, "rows"))

    trace = ROWS.trace(function, ROWS.shard({"w": A, "b": A[0]}, {"w": P("rows"), "b": P()}))
    assert "all_to_all" in map(kind_of, collectives(trace.result))
    for results in trace.executable(A[0], A), trace.executable.run_eagerly(trace.module.arguments).results:
        np.testing.assert_allclose(results[0], np.sin(A) + A[0], rtol=1e-6)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (
            lambda: ROWS.shard(A[:6], P("rows")),
            r"dimension 0 .* \(6, 8\) .* over rows: 4 devices do not divide 6",
        ),
        (lambda: GRID.shard(A, P("depth")), "no axis 'depth': its axes are rows, columns"),
        (lambda: GRID.shard(A, P("rows", "rows")), "twice"),
        (lambda: GRID.shard(A[0], P("rows", "columns")), "splits 2 dimensions"),
        (lambda: ROWS.shard(A, "rows"), r'PartitionSpec\("rows"\)'),
        (lambda: ROWS.shard(A, ("rows", None)), r'PartitionSpec\("rows"\)'),
        (lambda: ROWS.shard({"w": A}, {"v": P()}), "not the same pytree"),
        (lambda: ROWS.shard("text", P()), "takes arrays"),
        (lambda: GRID.trace(jnp.sin, ROWS.shard(A, P("rows"))), r"mesh \{'rows': 4\}, but this Xla has"),
        (lambda: viz.Xla().shard(A, P()), "give it a mesh"),
        (lambda: viz.Xla(mesh={"a": 16, "b": 8}), "128 devices, which is past the limit of 64"),
        (lambda: viz.Xla(mesh={"a": 0}), "mesh must be a dict"),
        (lambda: viz.Xla(mesh=4), "mesh must be a dict"),
    ],
)
def test_what_does_not_fit_the_mesh(act, message):
    with pytest.raises(viz.HloVizError, match=message):
        act()
