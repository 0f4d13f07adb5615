import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz

X = np.float32([-1, 0, 4])


def maker(function, *arguments):
    op = viz.run(viz.from_jax(function, *arguments), *arguments).first_nan
    return op and op.short_name


def in_a_loop(x):
    rows = jax.lax.scan(lambda carried, _: (carried - 3, jnp.log(carried)), x + 2, length=3)[1]
    return jnp.where(x > 0, jnp.sqrt(x), 0) + rows[-1]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (jax.grad(lambda x: jnp.where(x > 0, jnp.sqrt(x), 0).sum()), "sqrt"),
        (lambda x: jnp.where(x > 0, jnp.sqrt(x), 0), None),
        (lambda x: jnp.where(x >= 0, jnp.sqrt(x), 0) + x / x, "divide"),
        (lambda x: (jnp.sqrt(x) + x / x)[1:], "divide"),
        (lambda x: (jnp.sqrt(x) + x / x)[:1], "sqrt"),
        (lambda x: jnp.log(jnp.sqrt(x) - 1)[1], "log"),
        (lambda x: jnp.power(3.0, jax.jit(jnp.sqrt)(x)).max(), "sqrt"),
        (lambda x: (jnp.stack([jnp.sqrt(x), x / x]) @ jnp.ones((3, 2)))[1], "divide"),
        (lambda x: jnp.zeros(4).at[jnp.array([3, 0, 1])].add(jnp.sqrt(x) * (x / x))[0], "divide"),
        (lambda x: jnp.sort(jnp.sqrt(x))[-1], "sqrt"),
        (lambda x: (jnp.float32(np.inf) * (x + 0.5)).sum(), "reduce"),
        (lambda x: jnp.fft.fft(jnp.sqrt(x)), "sqrt"),
        (lambda x: jnp.sqrt(x).astype(jnp.float8_e4m3fn).astype(jnp.bfloat16) * 2, "sqrt"),
        (in_a_loop, "log"),
    ],
)
def test_the_nan_is_followed_element_by_element(function, expected):
    assert maker(function, X) == expected


def test_a_nan_that_came_in_has_no_maker():
    x = np.float32([np.nan, -1])
    assert maker(lambda x: jnp.sqrt(x)[0] * 2, x) is None
    assert maker(lambda x: jnp.sqrt(x)[1] * 2, x) == "sqrt"


@pytest.mark.parametrize("seed", range(6))
def test_generated_programs_against_sets_of_origins(seed):
    """The judge follows each element of a chain of rolls, sums and selects with a set of makers."""
    rng = np.random.default_rng(seed)
    element = ["f32", "f64", "bf16"][seed % 3]
    type, lines, makers = f"tensor<6x{element}>", [], []
    for n in range(8):
        signs = rng.choice([-1.0, 1.0, 1.0], 6)
        lines += [f"%c{n} = stablehlo.constant dense<{signs.tolist()}> : {type}"]
        lines += [f"%v{n} = stablehlo.sqrt %c{n} : {type}"]
        makers.append([{n} if sign < 0 else set() for sign in signs])
    origins = makers[0]
    lines.append(f"%s0 = stablehlo.negate %v0 : {type}")
    for n in range(1, 8):
        kept = rng.random(6) < 0.5
        lines += [
            f"%m{n} = stablehlo.constant dense<{str(kept.tolist()).lower()}> : tensor<6xi1>",
            f"%r{n} = stablehlo.reverse %s{n - 1}, dims = [0] : {type}",
            f"%a{n} = stablehlo.maximum %v{n}, %r{n} : {type}",
            f"%s{n} = stablehlo.select %m{n}, %a{n}, %v{n} : tensor<6xi1>, {type}",
        ]
        origins = [
            new | old if keep else new for new, old, keep in zip(makers[n], origins[::-1], kept, strict=True)
        ]
    module = viz.parse("\n".join([f"func.func @main() -> {type} {{", *lines, f"return %s7 : {type} }}"]))
    roots = [op for op in module.walk() if op.short_name == "sqrt"]
    assert viz.run(module).first_nan is roots[min(set().union(*origins))]


def test_through_fusions():
    def function(x):
        return jnp.where(x >= 0, jnp.sqrt(x), 0) + jnp.log(x - 1)

    compiled = viz.trace_xla(function, X).result
    assert any(op.short_name == "fusion" for op in compiled.walk())
    assert viz.run(compiled, X).first_nan.short_name == "log"


def test_through_a_buffer_that_is_overwritten():
    module = viz.parse("""func.func @main(%m: memref<f32>) {
      %x = memref.load %m[] : memref<f32>
      %lost = math.log %x : f32
      memref.store %lost, %m[] : memref<f32>
      %kept = math.sqrt %x : f32
      memref.store %kept, %m[] : memref<f32>
      return
    }""")
    assert viz.run(module, np.array(-1, np.float32)).first_nan.name == "math.sqrt"


def test_only_asking_about_a_nan_runs_anything_again():
    runs = []

    @viz.runs("test_first_nan.root")
    def root(interpreter, op, x):
        runs.append(x)
        return np.sqrt(x)

    module = viz.parse("""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
      %y = "test_first_nan.root"(%x) : (tensor<3xf32>) -> tensor<3xf32>
      return %y : tensor<3xf32>
    }""")
    assert viz.run(module, abs(X)).first_nan is None and len(runs) == 1
    x = X.copy()
    results = viz.run(module, x)
    assert len(runs) == 2
    x[:] = 1
    assert results.first_nan.short_name == "root"
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(results)), results)
