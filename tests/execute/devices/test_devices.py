"""The judge is real JAX on several CPU devices: `trace.executable`, which runs XLA's machine code."""

import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import PartitionSpec as P

import hlo_viz as viz
from hlo_viz.ir.generic import to_generic

MESHES = {"a": 4, "b": 1}, {"a": 2, "b": 2}, {"a": 2, "b": 4}
SPECS = P(), P("a"), P(None, "a"), P("a", "b"), P("b", "a"), P(("b", "a")), P(None, ("a", "b"))
WHOLE = [
    lambda x, y: x @ y,
    lambda x, y: x.T + y,
    lambda x, y: jnp.roll(x, 3, 0) * y[::-1],
    lambda x, y: x - x.max(0) + y.sum(1),
    lambda x, y: jnp.sort(x, 0) + jnp.pad(y, 1)[2:, :8],
    lambda x, y: lax.fori_loop(0, 2, lambda _, z: z @ y % 7, x),
    lambda x, y: lax.cond(x.sum() > y.sum(), lambda: x.T, lambda: y @ x),
]
MANUAL = {
    "psum": lambda x: x + lax.psum(x, "a"),
    "pmax": lambda x: x - lax.pmax(x, ("a", "b")),
    "all_gather": lambda x: lax.all_gather(x, "a", axis=1, tiled=True),
    "psum_scatter": lambda x: lax.psum_scatter(x, "b", scatter_dimension=1, tiled=True),
    "all_to_all": lambda x: lax.all_to_all(x, "a", 1, 0, tiled=True),
    "ppermute": lambda x: lax.ppermute(x, "a", [(0, 1)]) + lax.ppermute(x, "b", [(0, 0), (1, 1)]),
    "axis_index": lambda x: x * lax.axis_index("a") + lax.axis_index("b"),
    "loop": lambda x: lax.fori_loop(0, 3, lambda _, y: lax.ppermute(y, "a", [(0, 1), (1, 0)]) + x, x),
}


def numbers(seed):
    return np.random.default_rng(seed).integers(-9, 10, (8, 8), np.int32)


def assert_every_step_is_what_the_devices_give(trace, *arrays):
    wanted = trace.executable(*arrays)
    for module in (trace.module, *(step.after for step in trace)):
        np.testing.assert_array_equal(viz.run(module, *arrays), wanted)


@pytest.mark.parametrize("seed", range(len(WHOLE)))
def test_a_partitioned_program_gives_what_the_devices_do(seed):
    rng, xla = np.random.default_rng(seed), viz.Xla(mesh=MESHES[seed % len(MESHES)])
    first, second, last = (SPECS[n] for n in rng.integers(1, len(SPECS), 3))
    x, y = numbers(seed), numbers(seed + 100)

    def function(x, y):
        return lax.with_sharding_constraint(WHOLE[seed](x, y), last)

    trace = xla.trace(function, xla.shard(x, first), xla.shard(y, second))
    assert viz.cost(trace.result).sent != 0
    assert_every_step_is_what_the_devices_give(trace, x, y)
    np.testing.assert_array_equal(viz.run(trace.result, x, y)[0], WHOLE[seed](x, y))


@pytest.mark.parametrize("name", MANUAL)
def test_a_shard_map_gives_what_the_devices_do(name):
    xla, x = viz.Xla(mesh=MESHES[1]), numbers(0)
    function = jax.shard_map(MANUAL[name], in_specs=P("b", "a"), out_specs=P("a", "b"), check_vma=False)
    assert_every_step_is_what_the_devices_give(xla.trace(function, xla.shard(x, P("a"))), x)


def test_every_step_of_a_shard_map_is_checked():
    xla, x = viz.Xla(mesh=MESHES[1]), numbers(0)
    function = jax.shard_map(MANUAL["ppermute"], in_specs=P("b", "a"), out_specs=P("a", "b"), check_vma=False)
    assert viz.check(xla.trace(function, xla.shard(x, P("a"))), x).ok


def test_a_shard_map_over_one_axis_of_two():
    xla, x = viz.Xla(mesh=MESHES[1]), numbers(0)
    function = jax.shard_map(MANUAL["psum"], in_specs=P("a"), out_specs=P("a"), axis_names={"a"})
    assert_every_step_is_what_the_devices_give(xla.trace(function, xla.shard(x, P("a", "b"))), x)


@pytest.fixture(scope="module")
def product():
    xla, (x, y) = viz.Xla(mesh={"rows": 4}), np.random.default_rng(0).normal(size=(2, 8, 8)).astype("f")
    return xla.trace(lambda x, y: jnp.tanh(x @ y), xla.shard(x, P(None, "rows")), xla.shard(y, P("rows")))


def test_partitioning_and_the_executable_are_checked(product):
    report = viz.check(product)
    assert report.ok and "spmd-partitioning" in report.titles and report.executable.status == "same"


def test_groups_that_are_wrong_are_different(product):
    text = to_generic(product.result)
    wrong = text.replace(
        "dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>", "dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>"
    )
    assert wrong != text
    assert viz.check(viz.compare(product.module, viz.parse(wrong))).verdicts[0].status == "different"


def on_two(body, result="tensor<2xi32>"):
    tiled = '{mhlo.sharding = "{devices=[2]<=[2]}"}'
    return viz.parse(f"""module attributes {{hlo_viz.mesh = [["a", 2]]}} {{
      func.func @main(%x: tensor<2xi32> {tiled}) -> ({result} {tiled}) attributes {{hlo_viz.partitioned}} {{
        {body}
        return %y : {result} }} }}""")


@pytest.mark.parametrize(
    ("kind", "attributes", "started", "result", "wanted"),
    [
        ("all_gather", 'dimensions = "{0}"', ["2xi32", "4xi32"], "4xi32", [1, 2, 3, 4] * 2),
        ("all_to_all", 'dimensions = "{0}"', ["2xi32", "2xi32"], "2xi32", [1, 3, 2, 4]),
        (
            "collective_permute",
            'source_target_pairs = "{{0,1}}"',
            ["2xi32"] * 2 + ["ui32"] * 2,
            "2xi32",
            [0, 0, 1, 2],
        ),
    ],
)
def test_a_collective_that_starts_and_is_done(kind, attributes, started, result, wanted):
    types = ", ".join(f"tensor<{each}>" for each in started)
    values = ", ".join(f"%s#{n}" for n in range(len(started)))
    body = f"""%s:{len(started)} = "xla.{kind}_start"(%x) {{channel_id = "1", {attributes}}}
        : (tensor<2xi32>) -> ({types})
      %y = "xla.{kind}_done"({values}) : ({types}) -> tensor<{result}>"""
    assert viz.run(on_two(body, f"tensor<{result}>"), [1, 2, 3, 4])[0].tolist() == wanted


def test_a_device_that_never_comes_is_an_error_and_leaves_no_thread():
    module = on_two("""%id = stablehlo.partition_id : tensor<ui32>
      %branch = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
      %y = "stablehlo.case"(%branch) ({
        %z = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>,
          channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>} : (tensor<2xi32>) -> tensor<2xi32>
        stablehlo.return %z : tensor<2xi32>
      }, { stablehlo.return %x : tensor<2xi32> }) : (tensor<i32>) -> tensor<2xi32>""")
    threads = threading.active_count()
    with pytest.raises(viz.HloVizError, match="device 0 waits there for a device that never comes"):
        viz.run(module, [1, 2, 3, 4])
    with pytest.raises(viz.HloVizError, match=r"must be a tensor<4xi32>"):
        viz.run(module, [1, 2])
    assert threading.active_count() == threads
