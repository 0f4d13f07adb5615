import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.ir import tensor
from tests.support.expected_ir import assert_lowers, both_dialects, declined_reason, op_names, verified_trace
from tests.support.xla import on_xla

PASS = viz.passes.einsum_to_dot_general()


def einsum(equation, lhs, rhs, result, dialect="stablehlo"):
    a, b, r = (t if isinstance(t, str) else tensor(t, "f32") for t in (lhs, rhs, result))
    return f"""func.func @main(%a: {a}, %b: {b}) -> {r} {{
      %0 = "{dialect}.einsum"(%a, %b) {{einsum_config = "{equation}"}} : ({a}, {b}) -> {r}
      return %0 : {r}
    }}"""


def test_product_and_transpose():
    expected = """func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<4x2xf32> {
      %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
          : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
      %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x4xf32>) -> tensor<4x2xf32>
      return %1 : tensor<4x2xf32>
    }"""
    (step,) = assert_lowers(einsum("ij,jk->ki", (2, 3), (3, 4), (4, 2)), expected, PASS)
    assert list(step.stages) == ["dot", "transpose"]
    contracted = "j is in both operands and not in the result, so it is contracted: lhs dim 1, rhs dim 0."
    assert contracted in step.explanation and "transpose by [1, 0]" in step.explanation


def test_dimensions_are_paired_by_label_and_may_be_dynamic():
    expected = """func.func @main(%a: tensor<2x?x4xf32>, %b: tensor<?x2x5xf32>) -> tensor<2x?x4x5xf32> {
      %0 = stablehlo.dot_general %a, %b, batching_dims = [0, 1] x [1, 0], contracting_dims = [] x []
          : (tensor<2x?x4xf32>, tensor<?x2x5xf32>) -> tensor<2x?x4x5xf32>
      return %0 : tensor<2x?x4x5xf32>
    }"""
    assert_lowers(einsum("abi,baj->abij", (2, None, 4), (None, 2, 5), (2, None, 4, 5)), expected, PASS)


def test_a_one_sided_label_is_summed_first_in_the_results_type():
    expected = """func.func @main(%a: tensor<2x3xi8>, %b: tensor<4xi8>) -> tensor<2x4xi32> {
      %wide = stablehlo.convert %a : (tensor<2x3xi8>) -> tensor<2x3xi32>
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %sum = stablehlo.reduce(%wide init: %zero) applies stablehlo.add across dimensions = [1]
          : (tensor<2x3xi32>, tensor<i32>) -> tensor<2xi32>
      %0 = stablehlo.dot_general %sum, %b, contracting_dims = [] x []
          : (tensor<2xi32>, tensor<4xi8>) -> tensor<2x4xi32>
      return %0 : tensor<2x4xi32>
    }"""
    given = einsum("ij,k->ik", "tensor<2x3xi8>", "tensor<4xi8>", "tensor<2x4xi32>")
    result = assert_lowers(given, expected, PASS).result
    (got,) = on_xla(result, np.full((2, 3), 100, np.int8), np.ones(4, np.int8))
    assert got.tolist() == [[300] * 4] * 2


@both_dialects
@pytest.mark.parametrize("element", ["i1", "ui8", "bf16", "f64", "complex<f32>"])
def test_the_matched_dialect_is_emitted_for_any_element_type(dialect, element):
    types = (f"tensor<{shape}x{element}>" for shape in ("2x3", "4x5", "4x2"))
    result = verified_trace(einsum("ij,kl->ki", *types, dialect), PASS).result
    assert {op.dialect for op in result.walk()} == {"builtin", "func", dialect}
    assert op_names(result).count(f"{dialect}.reduce") == 2


def test_a_refusal_quotes_the_equation_and_names_the_label():
    reason = declined_reason(einsum("ii,i->i", (2, 2), (2,), (2,)), PASS)
    assert reason.startswith("in 'ii,i->i', 'i' is repeated in the left operand")


def random_einsum(rng):
    """Any roles in any order, with and without `...`, spaces and `->`, on small whole numbers."""
    sizes = {label: int(rng.choice([0, 1, 2, 3], p=[0.03, 0.17, 0.4, 0.4])) for label in "abcdE"}
    terms = [list(rng.permutation(list(sizes))[: rng.integers(4)]) for _ in range(2)]
    out = [label for label in rng.permutation(sorted({*terms[0], *terms[1]})) if rng.random() < 0.6]
    shapes = [[sizes[label] for label in term] for term in terms]
    if rng.random() < 0.4:
        out.insert(rng.integers(len(out) + 1), "...")
        for term, shape in zip(terms, shapes, strict=True):
            at = rng.integers(len(term) + 1)
            term.insert(at, "...")
            shape[at:at] = [size if rng.random() < 0.7 else 1 for size in (2, 3)[rng.integers(3) :]]
    equation = rng.choice([",", " , "]).join(map("".join, terms))
    if rng.random() < 0.8:
        equation += "->" + "".join(out)
    lhs, rhs = (rng.integers(-4, 5, shape).astype(np.float32) for shape in shapes)
    return equation, lhs, rhs, np.asarray(np.einsum(equation, lhs, rhs))


def test_random_equations_on_xla_agree_with_numpy():
    rng = np.random.default_rng(0)
    for n in range(60):
        equation, lhs, rhs, want = random_einsum(rng)
        text = einsum(equation, lhs.shape, rhs.shape, want.shape, ("stablehlo", "mhlo")[n % 2])
        (step,) = verified_trace(text, PASS)
        (got,) = on_xla(step.after, lhs, rhs)
        np.testing.assert_array_equal(got, want, equation, strict=True)


def test_random_equations_with_dynamic_sizes_agree_with_numpy():
    rng = np.random.default_rng(1)
    for _ in range(200):
        equation, lhs, rhs, want = random_einsum(rng)
        # Only a static 1 is known to broadcast.
        shapes = ([None if n != 1 and rng.random() < 0.4 else n for n in a.shape] for a in (lhs, rhs, want))
        (step,) = verified_trace(einsum(equation, *shapes), PASS)
        np.testing.assert_array_equal(viz.run(step.after, lhs, rhs)[0], want, equation, strict=True)
