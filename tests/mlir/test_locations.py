import inspect

import jax
import jax.numpy as jnp
import pytest

import hlo_viz as viz
from tests.support.tools import TOOL, needs_tool

LAYERS = "/env/lib/python3.12/site-packages/nets/layers.py"
LIBRARY = f'"{LAYERS}":5:1'


def inner(x):
    with jax.named_scope("head"):
        return jnp.tanh(x)


def outer(x):
    return inner(x) + 1


def lowered():
    return jax.jit(outer).lower(1.0)


def source_of(module, short_name):
    return next(op.source for op in module.walk() if op.short_name == short_name)


@pytest.mark.parametrize(
    "read",
    [
        lambda: viz.from_jax(outer, 1.0),
        lambda: viz.parse(lowered().as_text(debug_info=True)),
        lambda: viz.trace(viz.from_jax(outer, 1.0), viz.passes.mlir("stablehlo-legalize-to-hlo")).result,
    ],
)
def test_a_jax_op_has_its_line_scope_and_callers(read):
    source = source_of(read(), "tanh")
    first, second = (inspect.getsourcelines(function)[1] for function in (inner, outer))
    assert (source.file, source.line, source.scope) == (__file__, first + 2, "jit(outer)/head/tanh")
    assert [(at.function, at.line) for at in source.stack[:2]] == [
        ("inner", first + 2),
        ("outer", second + 1),
    ]
    assert not any("from_jax.py" in at.file for at in source.stack)


@pytest.mark.parametrize(
    ("location", "stack", "scope"),
    [
        ("", [("<text>", 2)], ""),
        ("loc(unknown)", [("<text>", 2)], ""),
        ('loc("a/b")', [("<text>", 2)], "a/b"),
        ('loc("/dir/a, b.py":7:3)', [("/dir/a, b.py", 7)], ""),
        ('loc("jit(f)/neg"("a.py":7:3))', [("a.py", 7)], "jit(f)/neg"),
        ('loc("neg:"("f/neg"("f"("a.py":7:3 to :9))))', [("a.py", 7)], "f/neg"),
        ('loc("neg"(callsite("f"("a.py":7:3) at "b.py":9:1)))', [("a.py", 7), ("b.py", 9)], "neg"),
        (
            f'loc("neg"(callsite({LIBRARY} at callsite("a.py":7:3 at "b.py":9:1))))',
            [("a.py", 7), ("b.py", 9)],
            "neg",
        ),
        (f'loc(callsite({LIBRARY} at "<frozen runpy>":9:1))', [(LAYERS, 5), ("<frozen runpy>", 9)], ""),
        ('loc(fused["a.py":7:3, "b.py":9:1])', [("a.py", 7)], ""),
        ('loc(fused<"cse">["f/neg"("a.py":7:3), "b.py":9:1])', [("a.py", 7)], "f/neg"),
        ('loc(fused<"cse">["a.py":7:3, "b.py":9:1])', [("a.py", 7)], ""),
    ],
)
def test_each_kind_of_location(location, stack, scope):
    text = f"func.func @f(%x: f32) {{\n  %y = arith.negf %x : f32 {location}\n  return\n}}"
    source = source_of(viz.parse(text), "negf")
    assert ([(at.file, at.line) for at in source.stack], source.scope) == (stack, scope)


def test_a_file_keeps_its_folder_and_a_new_op_its_origins_source(tmp_path):
    (path := tmp_path / "einsum.mlir").write_text(str(viz.example("einsum")))
    (step,) = viz.trace(viz.load(path))
    assert {(op.source.file, op.source.line) for op in step.created} == {(str(path), 3)}
    assert step.created[0].location.startswith("einsum.mlir:3:")


@pytest.mark.parametrize("tool", [None, pytest.param(TOOL, marks=needs_tool)])
def test_an_op_with_no_location_among_ops_that_have_one_is_placed_in_the_file(tool):
    module = viz.parse(
        """func.func @f(%x: f32) {
      %y = arith.negf %x : f32 loc("a.py":7:3)
      %z = math.exp %y : f32
      return }""",
        tool=tool,
    )
    assert [str(source_of(module, name)) for name in ("negf", "exp")] == ["a.py:7:3", "<text>:3:12"]
