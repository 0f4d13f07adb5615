import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.mlir import ir, passmanager

import hlo_viz as viz
from hlo_viz.mlir.context import new_context
from hlo_viz.mlir.tools import pipelines
from hlo_viz.passes.mlir_passes import mlir

PROGRAM = """func.func private @square(%v: f32) -> f32 {
  %sq = arith.mulf %v, %v : f32
  return %sq : f32
}
func.func @main(%x: f32, %c: i1) -> f32 {
  %a = arith.addf %x, %x : f32
  %b = arith.addf %x, %x : f32
  %p = call @square(%a) : (f32) -> f32
  %q = call @square(%p) : (f32) -> f32
  %r = scf.if %c -> f32 {
    %half = arith.constant 0.5 : f32
    %m = arith.mulf %q, %half : f32
    scf.yield %m : f32
  } else {
    scf.yield %b : f32
  }
  return %r : f32
}"""
MAP_OF_CONSTANT = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %k = mhlo.constant dense<2.0> : tensor<f32>
  %0 = "mhlo.map"(%x) ({ ^bb0(%e: tensor<f32>):
    %1 = mhlo.add %e, %k : tensor<f32>
    mhlo.return %1 : tensor<f32>
  }) {dimensions = dense<0> : tensor<1xi64>} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}"""


def by_name(module):
    return {op.result.name: op for op in module.walk() if len(op.results) == 1}


def ids(module):
    blocks = [block for op in module.walk() for block in op.blocks]
    values = [v for op in module.walk() for v in op.results] + [v for b in blocks for v in b.arguments]
    return [each.id for each in (*module.walk(), *blocks, *values)]


def test_survivors_keep_ids_values_and_locations():
    module = viz.parse(PROGRAM)
    (step,) = viz.trace(module, mlir("cse"))
    old, new = by_name(module), by_name(step.after)
    assert (step.erased, step.created) == ((old["b"],), ())
    assert step.explanation == "MLIR's cse pass erased 1 arith.addf; updated 1 scf.yield."
    for name, op in new.items():
        assert (op.id, op.location) == (old[name].id, old[name].location) and op.result is old[name].result
    assert [(b.id, b.arguments) for op in step.after.walk() for b in op.blocks] == [
        (b.id, b.arguments) for op in module.walk() for b in op.blocks
    ]


def test_inlining_twice_gives_two_new_ops_with_one_origin():
    module = viz.parse(PROGRAM)
    (step,) = viz.trace(module, mlir("inline"))
    square = by_name(module)["sq"]
    copies = [op for op in step.after.walk() if step.origins.get(op.id) == square.id]
    assert [(op.result.name, op.location) for op in copies] == [("sq", "<text>:2:9"), ("sq_1", "<text>:2:9")]
    assert list(step.after.functions) == ["main"] and "call" not in str(step.after)


def test_a_hoisted_constant_is_the_same_op():
    module = viz.parse(PROGRAM)
    result = viz.trace(module, mlir("canonicalize")).result
    assert result.functions["main"].regions[0].block.ops[0] is by_name(module)["half"]


def test_each_step_is_what_mlir_makes_and_ids_stay_unique():
    @jax.jit
    def inner(x):
        return jax.lax.fori_loop(0, 3, lambda i, y: jnp.sort(y) * i, x)

    module = viz.from_jax(lambda x: inner(inner(x)) + jnp.cos(x) * jnp.cos(x), np.ones(4, "f"))
    trace = viz.trace(module, mlir("inline,canonicalize,cse,stablehlo-legalize-to-hlo,symbol-dce"))
    assert len(trace) == 5 and "mhlo.while" in str(trace.result)
    pipelines._register_passes()
    for step in trace:
        with new_context() as context:
            pipelines._allow_inlining(context)
            parsed = ir.Module.parse(str(step.before))
            passmanager.PassManager.parse(f"builtin.module({step.pattern})").run(parsed.operation)
            assert str(step.after) == str(parsed)
        found = ids(step.after)
        assert len(set(found)) == len(found) and max(found) < step.after.next_id
        assert all(origin in step.graph_before for origin in step.origins.values())
        for op in step.after.walk():
            assert all(step.graph_after.block_of(value) is not None for value in op.operands)


def test_ops_that_a_pattern_made_do_not_count_as_updated():
    @viz.pattern("arith.mulf")
    def divide(op, b):
        return b.op("arith.divf", op.operands, op.result.type)  # MLIR adds a default attribute to it.

    assert "divf" not in viz.trace(viz.parse(PROGRAM), divide, mlir("cse"))[-1].explanation


def test_options_and_nesting_give_a_step_for_each_pass():
    pipeline = "builtin.module(func.func(cse, canonicalize{top-down=false max-iterations=2}), symbol-dce)"
    trace = viz.trace(viz.parse(PROGRAM), mlir(pipeline))
    names = ["func.func(cse)", "func.func(canonicalize{top-down=false max-iterations=2})", "symbol-dce"]
    assert [step.pattern for step in trace] == names and "b" not in by_name(trace.result)


def test_a_function_pass_is_found_by_its_bare_name():
    module = viz.parse("""func.func @main(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %0 = "mhlo.einsum"(%a, %a) {einsum_config = "ij,jk->ik"}
        : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
      return %0 : tensor<2x2xf32> }""")
    (step,) = viz.trace(module, mlir("mhlo-legalize-einsum-to-dot-general"))
    assert [op.name for op in step.created] == ["mhlo.dot_general"]
    assert step.origins == {step.created[0].id: step.erased[0].id}


@pytest.mark.parametrize(
    ("pipeline", "said"),
    [
        ("cse,canonicalise", "no pass named 'canonicalise'"),
        ("func.func(nope)", "no pass named 'nope'"),
        ("canonicalize{speed=11}", "no such option speed"),
        ("canonicalize{", "unclosed bracket"),
        ("func.func(cse", "unbalanced"),
        (" ", "name the passes"),
        (["cse"], "as text"),
    ],
)
def test_a_wrong_pipeline_is_named(pipeline, said):
    with pytest.raises(viz.HloVizError, match=said):
        mlir(pipeline)


def test_a_pass_that_fails_is_the_last_step():
    module = viz.parse("""func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
      %0 = mhlo.copy %a : tensor<2xf32>
      return %0 : tensor<2xf32> }""")
    trace = viz.trace(module, mlir("cse,stablehlo-refine-arguments,cse"))
    assert [step.error is None for step in trace] == [True, False]
    assert "stablehlo-refine-arguments pass failed: " in str(trace.error)


def test_jaxlibs_map_pass_does_not_take_us_along():
    module = viz.parse(MAP_OF_CONSTANT)
    trace = viz.trace(module, mlir("symbol-dce,mhlo-collapse-elementwise-map"))
    if jax.__version_info__ < (0, 11):
        assert "pass crashed" in str(trace.error)
    assert len(trace) == 2 and str(trace[1].before) == str(module)
    assert viz.trace(module, mlir("cse")).error is None


def test_a_crash_names_the_unknown_op_that_may_have_caused_it():
    lowered = viz.trace(viz.example("fft")).result
    assert "tfrt_gpu.streamify" in str(viz.trace(lowered, viz.passes.mlir("inline")).error)


def test_an_op_that_was_inlined_from_a_library_has_the_users_line():
    module = viz.from_jax(lambda x: jax.nn.relu(x), np.ones(2, "f"))
    (maximum,) = (op for op in viz.trace(module, mlir("inline")).result.walk() if op.short_name == "maximum")
    assert maximum.source.file == __file__
