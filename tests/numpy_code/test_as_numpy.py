"""How the code reads, what it takes, and what it does with names and ops that it does not know."""

import ast

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.ir.syntax import quote
from tests.support.numpy_runs import assert_runs_like_the_interpreter, run_code

X = np.arange(8, dtype="f").reshape(2, 4)


def body_of(program):
    return [line[4:] for line in viz.as_numpy(program).partition("def main")[2].splitlines()[1:]]


def toy(name, attributes=""):
    return viz.parse(f"""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {{
      %0 = stablehlo.add %x, %x : tensor<3xf32>
      %1 = {quote(name)}(%0) {attributes} : (tensor<3xf32>) -> tensor<3xf32>
      %2 = stablehlo.multiply %1, %x : tensor<3xf32>
      return %2 : tensor<3xf32> }}""")


@pytest.mark.parametrize(
    ("function", "lines"),
    [
        (lambda x: jax.nn.softmax(x), ["e = np.exp(x - x.max(1)[:, None])", "return e / e.sum(1)[:, None]"]),
        (lambda x: jax.nn.relu(x @ x.T - 1), ["return np.maximum(x @ x.T - 1, 0)"]),
        (lambda x: (x[1, ::2], jnp.cumsum(x, 1)), ["return x[1, ::2], x.cumsum(1)"]),
        (lambda x: jnp.roll(x, 1, 1).at[0].set(0.0), ["a = np.roll(x, 1, 1).copy()", "a[0] = 0", "return a"]),
        (lambda x: jnp.argmax(x, 0), ["return x.argmax(0).astype(np.int32)"]),
        (
            lambda x: lax.scan(lambda total, row: (total + row,) * 2, x[0], x)[1],
            [
                "a = x[0]",
                "b = np.zeros((2, 4), np.float32)",
                "for i in range(2):",
                "    c = a + x[i]",
                "    b[i] = c",
                "    a = c",
                "return b",
            ],
        ),
        (
            lambda x: lax.cond(x.sum() > 0, jnp.sin, jnp.negative, x),
            ["if x.sum() > 0:", "    r = np.sin(x)", "else:", "    r = -x", "return r"],
        ),
    ],
)
def test_it_reads_as_a_person_would_write_it(function, lines):
    assert body_of(viz.from_jax(lambda x: function(x), X)) == lines


def test_a_lowered_sort_swaps_in_place():
    lines = body_of(viz.trace(viz.example("sort")).result)
    assert sum(".copy()" in line for line in lines) == 1
    assert [line.split()[0] for line in lines if line.endswith(":")] == ["for", "for", "if"]


def test_a_switch_of_more_branches_than_python_can_indent():
    module = viz.from_jax(
        lambda n, x: lax.switch(n, [lambda x, k=k: x + k for k in range(110)], x), np.int32(0), X
    )
    assert (
        run_code(viz.as_numpy(viz.trace(module).result), np.int32(105), X)[0].tolist() == (X + 105).tolist()
    )


def test_the_authors_names_are_kept():
    module = viz.parse("""func.func @main(%price: f32, %arg1: f32) -> f32 {
      %tax = arith.mulf %price, %arg1 : f32
      %0 = arith.addf %price, %tax : f32
      return %0 : f32 }""")
    assert viz.as_numpy(module).endswith("def main(price, x):\n    tax = price * x\n    return price + tax\n")


@pytest.mark.parametrize("name", ["np", "range", "lambda", "None", "main", "clamp", "a.b-c$", "i", "int"])
def test_no_name_hides_one_that_the_code_needs(name):
    module = viz.parse(f"""
      func.func @{quote(name + "()")}(%{name}: tensor<4xf32>, %at: tensor<i32>) -> tensor<2xf32> {{
        %0 = stablehlo.dynamic_slice %{name}, %at, sizes = [2] : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
        %1 = stablehlo.sine %0 : tensor<2xf32>
        return %1 : tensor<2xf32> }}
      func.func @main(%{name}: tensor<4xf32>, %at: tensor<i32>) -> tensor<2xf32> {{
        %0 = call @{quote(name + "()")}(%{name}, %at) : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
        return %0 : tensor<2xf32> }}""")
    assert_runs_like_the_interpreter(module, X[0], np.int32(7))


@pytest.mark.parametrize("text", ["print", "np.save", 'x")\nprint("', "{0}'''\r\\", "größe #"])
def test_text_stays_text(text):
    code = viz.as_numpy(toy(text, f"{{{quote(text)} = {quote(text)}}}"))
    *_, stub, main = ast.parse(code).body
    (call,) = [node for node in ast.walk(main) if isinstance(node, ast.Call)]
    assert call.func.id == stub.name and [each.value.value for each in call.keywords] == [text]
    with pytest.raises(NotImplementedError, match="is not NumPy"):
        run_code(code, X[0, :3])


def test_an_unknown_op_is_a_marked_call():
    assert body_of(toy("toy.unknown", "{factor = 2}")) == [
        "a = toy_unknown(x + x, factor=2)  # not NumPy",
        "return a * x",
    ]


def test_a_template_gets_the_brackets_that_it_needs():
    viz.define_op("toy.shifted", numpy="{0} ** 2 - {by}")
    assert body_of(toy("toy.shifted", "{by = 1.5}")) == ["return ((x + x) ** 2 - 1.5) * x"]


def test_a_function_picks_the_template_or_declines():
    viz.define_op("toy.rounded", numpy=lambda op: {"up": "np.ceil({0})"}.get(op.attr("way")))
    assert body_of(toy("toy.rounded", '{way = "up"}')) == ["return np.ceil(x + x) * x"]
    assert "not NumPy" in body_of(toy("toy.rounded", '{way = "odd"}'))[0]


@pytest.mark.parametrize(
    ("template", "cause"),
    [("{0} +", "not one Python expression"), ("{1}", "1 operand"), ("{0} * {size}", "no attribute 'size'")],
)
def test_a_wrong_template_is_named(template, cause):
    viz.define_op("toy.misspelt", numpy=template)
    with pytest.raises(viz.HloVizError, match=f"toy.misspelt at .*:3:.*{cause}"):
        viz.as_numpy(toy("toy.misspelt"))


def test_a_type_that_numpy_lacks_is_said_to_be_stood_in_for():
    code = viz.as_numpy(viz.from_jax(lambda x: x.astype(jnp.bfloat16).astype("f"), X))
    assert "NumPy has no bfloat16" in code
    assert run_code(code, X / 7)[0].tolist() == (X / 7).astype(jnp.bfloat16).tolist()


def test_an_op_and_a_function_are_called_main():
    module = viz.from_jax(lambda x: jnp.sort(-x), X)
    (negate,) = [op for op in module.walk() if op.short_name == "negate"]
    assert run_code(viz.as_numpy(negate), X)[0].tolist() == (-X).tolist()
    for code in viz.as_numpy(module.functions["sort"]), viz.as_numpy(module, "sort"):
        assert run_code(code, X[:, ::-1])[0].tolist() == X.tolist()


def test_what_is_no_program_is_refused():
    with pytest.raises(viz.HloVizError, match="not a Trace: pass its `result`"):
        viz.as_numpy(viz.trace(viz.example("if")))
    with pytest.raises(viz.HloVizError, match="no function @other: it has main"):
        viz.as_numpy(viz.example("if"), "other")
