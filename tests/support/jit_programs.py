"""Seeded jitted functions, and the law that a trace of one ends in what jit compiles."""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

import hlo_viz as viz

SIDE = 8
TABLE = np.arange(SIDE * SIDE, dtype="f").reshape(SIDE, SIDE) / 64
OPS = (
    lambda a, b: a @ b.T,
    lambda a, b: jnp.log(jnp.exp(a)) * 1 + b,
    lambda a, b: a.at[1].set(b[2]),
    lambda a, b: jax.nn.softmax(a, axis=0) - b.max(),
    lambda a, b: lax.fori_loop(0, 2, lambda _, c: jnp.tanh(c) + b, a),
    lambda a, b: a * jnp.asarray(TABLE).T,
)
OPTIONS = (
    {},
    {"xla_disable_hlo_passes": "algsimp"},
    {"xla_disable_hlo_passes": "fusion,constant_folding"},
    {"xla_cpu_enable_fast_min_max": True, "xla_backend_optimization_level": 1},
)
SPECS = (P(), P("rows"), P(None, "columns"), P("columns", "rows"), P(("rows", "columns")))


def generated(seed, mesh=None):
    """A jitted function, and its arguments. One is static, and any of the others may be unused."""
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    ops = list(OPS)
    if mesh:
        summed = jax.shard_map(
            lambda a, b: lax.psum(a, "rows") * b[:1], mesh=mesh, in_specs=(P("rows"), P()), out_specs=P()
        )
        ops += [lambda a, b: jnp.tile(summed(a, b), (2, 1))] * 3
    plan = [(pick(ops), random.integers(3 + n, size=2)) for n in range(3)]

    def function(a, scale, pair):
        values = [a, pair["b"], pair["c"]]
        for op, (left, right) in plan:
            values.append(op(values[left], values[right]))
        return {"last": values[-1] * scale, "other": values[plan[0][1][0]]}

    a, b, c = arrays = random.normal(size=(3, SIDE, SIDE)).astype("f")
    settings = {"compiler_options": pick(OPTIONS), "donate_argnums": pick([(), 0, (0, 2)])}
    settings["keep_unused"] = pick([False, False, True])
    if mesh:
        a, b, c = (jax.device_put(x, NamedSharding(mesh, pick(SPECS))) for x in arrays)
        c = jnp.asarray(arrays[2]) if seed % 2 else c
        settings |= pick([{}, {"out_shardings": NamedSharding(mesh, pick(SPECS))}])
    return jax.jit(function, static_argnums=1, **settings), (a, seed + 2, {"b": b, "c": c})


def outline(module):
    """XLA's names of the fusions, and each op's name and types."""
    ops = [op for op in module.walk() if not op.name.startswith(("func.func", "builtin."))]
    return [
        (op.name, op.attr("xla.name", ""), [v.type.text for v in (*op.operands, *op.results)]) for op in ops
    ]


def assert_traces_what_jit_compiles(function, args):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Some donated buffers")
        trace, compiled = viz.trace_xla(function, *args), function.lower(*args).compile()
    assert outline(trace.result) == outline(viz.parse(compiled.as_text()))
    assert trace.module.argument_paths == ("a", "pair['b']", "pair['c']")
    wanted = jax.tree.leaves(compiled(args[0], args[2]))
    for got, want in zip(trace.executable(*trace.module.arguments), wanted, strict=True):
        np.testing.assert_array_equal(got, want)
    return trace, wanted


def on_four_devices(seeds):
    """Holds each seed's program to jit on a mesh. It needs a process whose JAX has not started."""
    jax.config.update("jax_num_cpu_devices", 4)
    mesh, names = Mesh(np.array(jax.devices())[::-1].reshape(2, 2), ("rows", "columns")), set()
    for seed in seeds:
        trace, wanted = assert_traces_what_jit_compiles(*generated(seed, mesh))
        for got, want in zip(
            trace.executable.run_eagerly(trace.module.arguments).results, wanted, strict=True
        ):
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-3)
        names |= {op.short_name for op in trace.result.walk()}
    assert "all_reduce" in names
