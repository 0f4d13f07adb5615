import pytest

from hlo_viz import HloVizError
from hlo_viz.ir import memref, parse_type, tensor
from hlo_viz.ir.types import parse_signature


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("f32", ("scalar", (), "f32", "")),
        ("tensor<i1>", ("tensor", (), "i1", "")),
        ("tensor<2x?x0xcomplex<f64>>", ("tensor", (2, None, 0), "complex<f64>", "")),
        ("tensor<*xindex>", ("tensor", None, "index", "")),
        ("vector<2x[4]xf16>", ("vector", None, "f16", "")),
        ("memref<4xf32, strided<[2], offset: 1>>", ("memref", (4,), "f32", "strided<[2], offset: 1>")),
        ("!stablehlo.token", ("other", None, "!stablehlo.token", "")),
    ],
)
def test_parts(text, parts):
    type = parse_type(text)
    assert (type.kind, type.shape, type.element, type.layout) == parts


def test_making_types():
    assert tensor([2, None], "f32").with_element("i1").text == "tensor<2x?xi1>"
    assert memref([2], "i8").with_shape([]).text == "memref<i8>"


def test_a_function_type_inside_a_signature():
    inputs, results = parse_signature("((i1, i1) -> i1, f32) -> ((f32) -> ())")
    assert [[t.text for t in side] for side in (inputs, results)] == [
        ["(i1, i1) -> i1", "f32"],
        ["(f32) -> ()"],
    ]


@pytest.mark.parametrize(
    ("text", "part"), [("tensor<?xf32>", "size"), ("tensor<*xf32>", "rank"), ("!my.handle", "dtype")]
)
def test_what_a_type_lacks_is_an_error_that_names_it(text, part):
    with pytest.raises(HloVizError, match=text[:7]):
        getattr(parse_type(text), part)
