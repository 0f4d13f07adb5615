"""Where jaxlib's own passes are right, ours give the same IR.

Only such inputs belong here: a map that reads a constant or an outer value crashes the process.
"""

import numpy as np
import pytest
from jax.extend.mlir import ir, passmanager
from jaxlib.mlir.dialects import mhlo

import hlo_viz as viz
from hlo_viz.ir import tensor
from hlo_viz.mlir.context import new_context
from tests.support.expected_ir import assert_lowers

SIZES = {"a": 2, "b": 3, "i": 4, "j": 5, "k": 6, "d": None}


def lowered_by_jaxlib(text, name):
    mhlo.register_mhlo_passes()
    with new_context():
        module = ir.Module.parse(text)
        passmanager.PassManager.parse(f"builtin.module(func.func({name}))").run(module.operation)
        return str(module)


def einsum(equation, sizes):
    a, b, r = (tensor(map(sizes.get, term), "f32") for term in equation.replace("->", ",").split(","))
    return f"""func.func @main(%a: {a}, %b: {b}) -> {r} {{
      %0 = "mhlo.einsum"(%a, %b) {{einsum_config = "{equation}"}} : ({a}, {b}) -> {r}
      return %0 : {r}
    }}"""


@pytest.mark.parametrize(
    "equation",
    ["ij,jk->ik", "ij,jk->ki", "i,i->", "i,k->ik", ",ij->ji", "abij,abkj->abik", "iaj,jak->kai", "dj,jk->kd"],
)
def test_einsum(equation):
    text = einsum(equation, SIZES)
    expected = lowered_by_jaxlib(text, "mhlo-legalize-einsum-to-dot-general")
    assert_lowers(text, expected, viz.passes.einsum_to_dot_general())


def test_einsum_differs_where_jaxlib_pairs_by_position():
    module = viz.parse(einsum("ij,ji->", {"i": 2, "j": 2}))
    arguments = np.float32([[0, 1], [2, 3]]), np.float32([[1, 2], [3, 4]])
    theirs = viz.parse(lowered_by_jaxlib(str(module), "mhlo-legalize-einsum-to-dot-general"))
    if viz.run(theirs, *arguments)[0] == 19:
        pytest.skip("this jaxlib pairs by label")
    assert_lowers(module, theirs, viz.passes.buggy.einsum_to_dot_general())
    assert viz.run(theirs, *arguments)[0] == 20
    assert viz.run(viz.trace(module).result, *arguments)[0] == 19


@pytest.mark.parametrize("type", ["tensor<2x3xf32>", "tensor<?x3xf32>"])
@pytest.mark.parametrize(
    "body",
    [
        "%z = mhlo.add %x, %y : tensor<f32>",
        "%s = mhlo.subtract %y, %x : tensor<f32> \n %z = mhlo.maximum %s, %x : tensor<f32>",
        """%c = mhlo.complex %x, %y : tensor<complex<f32>>
           %z = mhlo.abs %c : (tensor<complex<f32>>) -> tensor<f32>""",
    ],
)
def test_map(body, type):
    text = f"""func.func @main(%a: {type}, %b: {type}) -> {type} {{
      %0 = "mhlo.map"(%a, %b) ({{
      ^bb0(%x: tensor<f32>, %y: tensor<f32>):
        {body}
        mhlo.return %z : tensor<f32>
      }}) {{dimensions = dense<[0, 1]> : tensor<2xi64>}} : ({type}, {type}) -> {type}
      return %0 : {type}
    }}"""
    expected = lowered_by_jaxlib(text, "mhlo-collapse-elementwise-map")
    assert_lowers(text, expected, viz.passes.collapse_elementwise_map())
