import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute.interpreter import RunError

PROGRAM = """
"util.global"() {sym_name = "scale", type = tensor<2xf32>, initial_value = dense<[2.0, 3.0]> : tensor<2xf32>}
  : () -> ()
"util.global"() {sym_name = "total", type = tensor<2xf32>, is_mutable} : () -> ()
"util.initializer"() ({
  %ones = "util.unfoldable_constant"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  "util.global.store"(%ones) {global = @total} : (tensor<2xf32>) -> ()
  "util.return"() : () -> ()
}) {function_type = () -> ()} : () -> ()
"util.func"() ({
^bb0(%x: tensor<2xf32>):
  %scale = "util.global.load"() {global = @scale} : () -> tensor<2xf32>
  %old = "util.global.load"() {global = @total} : () -> tensor<2xf32>
  %new = math.fma %x, %scale, %old : tensor<2xf32>
  "util.global.store"(%new) {global = @total} : (tensor<2xf32>) -> ()
  "util.return"() : () -> ()
}) {sym_name = "add", sym_visibility = "private", function_type = (tensor<2xf32>) -> ()} : () -> ()
"util.func"() ({
^bb0(%x: tensor<2xf32>):
  %y = "util.optimization_barrier"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  "util.call"(%y) {callee = @add} : (tensor<2xf32>) -> ()
  "util.call"(%y) {callee = @add} : (tensor<2xf32>) -> ()
  %total = "util.global.load"() {global = @total} : () -> tensor<2xf32>
  "util.return"(%total) : (tensor<2xf32>) -> ()
}) {sym_name = "twice", function_type = (tensor<2xf32>) -> tensor<2xf32>} : () -> ()
"""


def test_functions_and_globals_run_and_start_afresh():
    module = viz.parse(PROGRAM)
    assert list(module.functions) == ["add", "twice"]
    for _ in range(2):
        assert viz.run(module, np.float32([1, 10]))[0].tolist() == [5, 61]


def test_weights_from_outside_the_module_are_refused():
    outside = PROGRAM.replace("dense<[2.0, 3.0]>", '#flow.parameter.named<"model"::"scale">')
    with pytest.raises(RunError, match="contents of @scale are not in the module") as raised:
        viz.run(viz.parse(outside), np.float32([1, 10]))
    assert raised.value.cannot_run
