import random

import ml_dtypes
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.ir import Attribute, tensor
from hlo_viz.ir.types import element_name, parse_signature, parse_type

VALUES = {
    "true": True,
    "unit": True,
    "-3 : i32": -3,
    "255 : ui8": 255,
    "-1 : i128": -1,
    "18446744073709551616 : ui128": 2**64,
    "2.500000e-01 : f32": 0.25,
    "0xFF80 : bf16": -np.inf,
    r'"a\22b\0A\C3\A9"': 'a"b\né',
    "@main": "main",
    '@"a b"': "a b",
    "array<i64: 1, -2>": (1, -2),
    "array<i64>": (),
    "array<i1: true, false>": (True, False),
    '[1, "a,b", [true]]': (1, "a,b", (True,)),
    '{a = 1 : i64, "b c" = {}, flag}': {"a": 1, "b c": {}, "flag": True},
    "#stablehlo<comparison_direction GT>": "GT",
    "#arith.fastmath<none>": "none",
    "#stablehlo.dot<lhs_contracting_dimensions = [1, 0]>": {"lhs_contracting_dimensions": (1, 0)},
    "affine_map<(d0) -> (d0)>": "affine_map<(d0) -> (d0)>",
}
ARRAYS = {
    "dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>": [[1, 2], [3, 4]],
    "dense<1.5> : tensor<3xf16>": [1.5] * 3,
    "dense<> : tensor<0x2xf32>": [],
    "dense<[true, false]> : vector<2xi1>": [True, False],
    "dense<(1.0,0x7F800000)> : tensor<1xcomplex<f32>>": [complex(1, np.inf)],
    'dense<"0x0100FFFF"> : tensor<2xi16>': [1, -1],
    "dense<18446744073709551615> : tensor<ui64>": 2**64 - 1,
}
DTYPES = [bool, "i1", "u2", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
DTYPES += [
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.int4,
    ml_dtypes.uint4,
    ml_dtypes.float4_e2m1fn,
]


def through_mlir(attribute):
    return list(viz.parse(f'"a.b"() {{x = {attribute}}} : () -> ()').walk())[1].attributes["x"]


@pytest.mark.parametrize(("text", "value"), VALUES.items())
def test_values(text, value):
    assert Attribute(text).value == through_mlir(text).value == value


@pytest.mark.parametrize(("text", "value"), ARRAYS.items())
def test_dense_values(text, value):
    assert Attribute(text).value.tolist() == through_mlir(text).value.tolist() == value


@pytest.mark.parametrize("size", [5, 203], ids=["as literals", "as hex"])
@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: np.dtype(dtype).name)
def test_constants_cross_mlir_exactly(dtype, size):
    numbers = np.random.default_rng(0).uniform(-7, 7, (2, size))
    if np.dtype(dtype).kind == "c":
        array = (numbers[0] + 1j * numbers[1]).astype(dtype)
    elif "float" in np.dtype(dtype).name:
        array = np.r_[numbers[0, 3:], -0.0, np.inf, -np.inf].astype(dtype)
    else:
        array = (numbers[0].astype(int) // 2).astype(dtype)
    value = through_mlir(Attribute.constant(array, tensor([size], element_name(array.dtype)))).value
    assert value.dtype == array.dtype and value.tobytes() == array.tobytes() and not value.flags.writeable


def test_a_splat_takes_no_memory():
    assert Attribute("dense<1.0> : tensor<1000000x1000000xf32>").value.strides == (0, 0)


@pytest.mark.parametrize("value", [True, 3, 0.1, 'q"\\\n分', (1, ("a",)), {"a b": 1, "c": False}])
def test_python_values_cross_mlir(value):
    assert through_mlir(Attribute.of(value)).value == value


def mutations(texts, count):
    rng = random.Random(0)
    pieces = [
        *'()[]{}<>,:="\\#@?*x-.0é٣ \n',
        "0x",
        "9" * 30,
        "9" * 5000,
        "e999",
        "[" * 2000,
        "1x" * 70,
        "i1",
        "f32",
    ]
    for _ in range(count):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 3)):
            start = rng.randint(0, len(text))
            other = rng.choice(texts)
            piece = rng.choice(
                ["", rng.choice(pieces), rng.choice(pieces), other[rng.randrange(len(other)) :]]
            )
            text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 1, 4, 99]) :]
        yield text


def outcomes(read, texts):
    seen = set()
    for text in texts:
        try:
            read(text)
            seen.add("read")
        except viz.HloVizError:
            seen.add("refused")
    return seen


@pytest.mark.filterwarnings("error")
def test_mutated_attribute_text_raises_only_our_error():
    texts = mutations([*VALUES, *ARRAYS, *ARRAYS], 8_000)
    assert outcomes(lambda text: Attribute(text).value, texts) == {"read", "refused"}


def test_mutated_type_text_raises_only_our_error():
    types = ["tensor<2x?xcomplex<f32>>", "memref<4xf32, strided<[1]>>", "vector<[4]xi1>", "tensor<3x4xbf16>"]
    assert outcomes(lambda text: parse_type(text).size, mutations(types, 3000)) == {"read", "refused"}
    assert outcomes(parse_signature, mutations([f"({t}, i1) -> {t}" for t in types], 3000)) == {
        "read",
        "refused",
    }


def test_integers_that_an_op_lacks_are_an_error_unless_they_have_a_default():
    _, op = viz.parse('"toy.turn"() {permutation = array<i64: 1, 0>, times = 2} : () -> ()').walk()
    assert op.ints("permutation") == (1, 0) and op.ints("dims", ()) == () and op.attr("dims") is None
    with pytest.raises(viz.HloVizError, match="has no attribute 'dims': it has permutation, times"):
        op.ints("dims")
    with pytest.raises(viz.HloVizError, match=r"no list of integers, but 2: read it with op.attr\('times'\)"):
        op.ints("times")


def test_a_list_that_is_not_closed_is_refused():
    with pytest.raises(viz.HloVizError, match="never closed"):
        _ = Attribute("[1, 22").value
