"""A peak is XLA's own where there is one, and else that of a run which frees what it no longer needs."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.cli import main

N = 64
SQUARE = 4 * N * N
PARTS = [
    lambda a, b: jnp.tanh(a @ b),
    lambda a, b: jax.nn.softmax(a) * b,
    lambda a, b: (a[:, None, :8] * b[None, :, :8]).max(2),
    lambda a, b: jnp.concatenate([a, b]).T @ jnp.concatenate([b, a]),
    lambda a, b: jnp.cumsum(a, 0) + b.T,
    lambda a, b: lax.cond(a.sum() > 0, lambda: jnp.sin(a) @ b, lambda: b),
    lambda a, b: lax.scan(lambda h, row: (jnp.tanh(h @ b), h[0] + row), a, b)[1],
]


def shaped(*shape):
    return jax.ShapeDtypeStruct(shape, "float32")


def xlas_peak(jitted, *arguments):
    used = jitted.lower(*arguments).compile().memory_analysis()
    given = used.argument_size_in_bytes + used.output_size_in_bytes - used.alias_size_in_bytes
    return given + used.temp_size_in_bytes


def peak_of(body, arguments="%x: T", results="T"):
    text = f"func.func @main({arguments}) -> ({results}) {{\n{body}\n}}"
    return viz.memory(viz.parse(text.replace("T", "tensor<256xf32>"))).peak / 1024


@pytest.mark.parametrize("seed", range(4))
def test_the_last_program_has_xlas_own_peak(seed):
    rng = np.random.default_rng(seed)
    plan = [(PARTS[n], rng.integers(2)) for n in rng.permutation(len(PARTS))[:3]]

    def function(x, y, unused):
        values = [x, y]
        for part, other in plan:
            values.append(part(values[-1], values[other]))
        return values[-1]

    chosen = jax.grad(lambda *xs: function(*xs).sum()) if seed == 3 else function
    jitted, arguments = jax.jit(chosen, donate_argnums=[0] if seed == 2 else []), [shaped(N, N)] * 3
    trace = viz.trace_xla(jitted, *arguments)
    found = viz.memory(trace.result)
    assert (found.basis, found.peak) == ("XLA", xlas_peak(jitted, *arguments))
    assert found.peak / 2 < sum(array.bytes for array in found.live) == max(found.totals) <= found.peak
    assert {viz.memory(step.before).basis for step in trace} == {"liveness"}


def test_a_folder_of_dumps_has_it_too_unless_the_file_is_cut_short(tmp_path, capsys):
    jitted, x = jax.jit(lambda x: jnp.sin(x @ x) @ x), shaped(N, N)
    jitted.lower(x).compile(compiler_options={"xla_dump_to": str(tmp_path)})
    assert viz.memory(viz.load_trace(tmp_path).result).peak == xlas_peak(jitted, x)
    assert main(["memory", str(tmp_path)]) == 0 and "XLA's buffer assignment" in capsys.readouterr().out
    assert main(["memory", str(tmp_path), "--step", "0"]) == 0 and "From liveness" in capsys.readouterr().out
    assert main(["cost", str(tmp_path)]) == 0 and "1.05 MFLOP" in capsys.readouterr().out
    (file,) = tmp_path.glob("*-buffer-assignment.txt")
    file.write_text(file.read_text()[:100].rstrip())
    assert viz.memory(viz.load_trace(tmp_path).result).basis == "liveness"


@pytest.mark.parametrize("seed", range(20))
def test_liveness_is_what_python_frees(seed):
    """The judge makes a real array for each op, and lets reference counts free those that are done with."""
    rng = np.random.default_rng(seed)
    sizes, plan, lines = [3], [], []
    for number in range(1, 12):
        a, b = rng.integers(number, size=2)
        sizes.append(sizes[a] + sizes[b])
        plan.append((a, b))
        x, y, z = (f"tensor<{sizes[n]}xf32>" for n in (a, b, number))
        lines.append(f"%v{number} = stablehlo.concatenate %v{a}, %v{b}, dim = 0 : ({x}, {y}) -> {z}")
    text = "\n".join([f"func.func @main(%v0: tensor<3xf32>) -> {z} {{", *lines, f"return %v11 : {z} }}"])
    held, totals = {0: np.zeros(3, "f")}, []
    for number, (a, b) in enumerate(plan, 1):
        held[number] = np.concatenate([held[a], held[b]])
        totals.append(sum(array.nbytes for array in held.values()))
        held = {n: x for n, x in held.items() if n == 0 or any(n in later for later in plan[number:])}
    assert viz.memory(viz.parse(text)).totals == tuple(totals)


def test_an_elementwise_op_writes_over_only_what_nothing_needs():
    chain = "%0 = stablehlo.sine %x : T\n%1 = stablehlo.cosine %0 : T\n"
    assert peak_of(chain + "return %1 : T") == 2
    assert peak_of(chain + "return %0, %1 : T, T", results="T, T") == 3
    assert peak_of(chain + "return %1 : T", "%x: T {tf.aliasing_output = 0 : i32}") == 1


def test_each_result_has_memory_of_its_own():
    assert viz.memory(viz.from_jax(lambda x: (x, x.reshape(-1)), shaped(N, N))).peak == 3 * SQUARE


def test_what_a_checkpoint_makes_again_is_called_recomputed():
    gradient = jax.grad(lambda x: jax.checkpoint(lambda y: jnp.tanh(y @ y) @ y)(x).sum())
    scopes = {array.scope for array in viz.memory(viz.from_jax(gradient, shaped(N, N))).arrays}
    assert "recomputed" in scopes and scopes <= {"", "forward", "backward", "recomputed"}


def test_what_a_loop_reads_lives_until_it_ends():
    def function(x):
        bias = jnp.outer(x, x)
        return lax.fori_loop(0, 3, lambda i, h: jnp.outer(h + bias[0], h).sum(0), x)

    assert sum(array.bytes == SQUARE for array in viz.memory(viz.from_jax(function, shaped(N))).live) >= 2


def test_of_two_branches_the_fuller_counts():
    def function(x):
        return lax.cond(x[0, 0] > 0, lambda: (x @ x).sum(), lambda: (x.T @ (x @ x)).sum())

    assert viz.memory(viz.from_jax(function, shaped(N, N))).peak // SQUARE == 4


def test_a_buffer_lives_through_its_views_until_it_is_freed():
    body = """%a = memref.alloc() : memref<256xf32>
      %view = memref.cast %a : memref<256xf32> to memref<?xf32>
      %b = memref.alloc() : memref<512xf32>
      memref.dealloc %view : memref<?xf32>
      %c = memref.alloc() : memref<128xf32>
      memref.dealloc %b : memref<512xf32>
      return"""
    assert peak_of(body, "", "") == 3


def test_a_gradient_keeps_each_layers_activations():
    def loss(weights, x):
        for number, w in enumerate(weights):
            with jax.named_scope(f"layer_{number}"):
                x = jnp.tanh(x @ w)
        return x.sum()

    arguments = [shaped(8, 8)] * 6, shaped(512, 8)
    forward, backward = (viz.memory(viz.from_jax(f, *arguments)) for f in (loss, jax.grad(loss)))
    assert backward.peak > 3 * forward.peak
    assert {f"layer_{n}" for n in range(6)} <= {array.scope for array in backward.live}
    assert "x = jnp.tanh(x @ w)" in str(backward) and "Added up:" in str(backward)

    deep = viz.memory(viz.from_jax(jax.grad(loss), [shaped(8, 8)] * 14, shaped(512, 8)))
    counts = re.findall(r"B +(\d+) ", str(deep).partition("Added up:")[2])
    assert sum(map(int, counts)) == len(deep.live)


def test_what_is_not_known_is_said():
    module = viz.parse("""func.func private @elsewhere(tensor<4xf32>) -> tensor<?xf32>
      func.func @main(%x: tensor<4xf32>) -> tensor<?xf32> {
        %0 = call @main(%x) : (tensor<4xf32>) -> tensor<?xf32>
        %1 = call @elsewhere(%x) : (tensor<4xf32>) -> tensor<?xf32>
        return %1 : tensor<?xf32> }""")
    assert all(word in str(viz.memory(module)) for word in ("@main", "@elsewhere", "size of a tensor<?xf32>"))
    with pytest.raises(viz.HloVizError, match="no function @elsewhere: it has main"):
        viz.memory(module, "elsewhere")
    with pytest.raises(viz.HloVizError, match=r"such as trace\.result"):
        viz.memory(viz.trace(module))


def test_a_costs_table_counts_each_round_of_a_loop():
    module = viz.from_jax(lambda x: lax.fori_loop(0, 5, lambda i, h: jnp.tanh(h @ x), x), shaped(10, 10))
    first_row = str(viz.cost(module)).splitlines()[2]
    assert "10 kFLOP" in first_row and "dot_general 10x10, 5 times" in first_row
