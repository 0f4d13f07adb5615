"""Every elementwise op, on the awkward values of every element type, against XLA."""

import ml_dtypes
import numpy as np
import pytest

from hlo_viz.execute.dialects.hlo_elementwise import FUNCTIONS
from hlo_viz.execute.dialects.numbers import kind_of
from tests.support.one_op import one_op, run_text
from tests.support.xla import ELEMENTS, assert_agree, on_xla, type_of

BINARY = {"add", "and", "atan2", "complex", "divide", "maximum", "minimum", "multiply", "or", "power", "xor"}
BINARY |= {"remainder", "shift_left", "shift_right_arithmetic", "shift_right_logical", "subtract"}
OPERAND_COUNTS = dict.fromkeys(BINARY, 2) | {"clamp": 3}
ROUNDED = {"atan2", "cbrt", "cosine", "exponential", "exponential_minus_one", "log", "log_plus_one"}
ROUNDED |= {"logistic", "power", "rsqrt", "sine", "tan", "tanh"}


def awkward(element):
    dtype = np.dtype(ELEMENTS[element])
    kind = kind_of(dtype)
    if kind == "b":
        return np.array([False, True])
    if kind in "iu":
        info = ml_dtypes.iinfo(dtype)
        wanted = [0, 1, -1, 2, 3, -3, 7, -7, info.bits - 1, info.bits, info.min, info.max, info.max - 1]
        return np.array([n for n in wanted if info.min <= n <= info.max], f"{kind}8").astype(dtype)
    if kind == "c":
        return np.array([1, -1j, 2 + 3j, -0.5 + 0.25j, 2 - 3j], dtype)
    return np.array([0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 7, -9, np.inf, -np.inf, np.nan]).astype(
        dtype
    )


def all_of(ops, arguments):
    """One program with a result for each (op, operand count, result type, attributes): it compiles once."""
    type = type_of(arguments[0])
    lines = [
        f'%r{n} = "stablehlo.{name}"({", ".join(["%a", "%b", "%c"][:count])}) {attributes} '
        f": ({', '.join([type] * count)}) -> {result}"
        for n, (name, count, result, attributes) in enumerate(ops)
    ]
    types = ", ".join(op[2] for op in ops)
    return "\n".join(
        [
            f"func.func @main(%a: {type}, %b: {type}, %c: {type}) -> ({types}) {{",
            *lines,
            f"return {', '.join(f'%r{n}' for n in range(len(ops)))} : {types} }}",
        ]
    )


def by_xla(program, *arrays):
    """Fusing and optimising would take most of the time, but XLA can't clamp booleans unfused."""
    if arrays[0].dtype == bool:
        return on_xla(program, *arrays)
    options = {"xla_backend_optimization_level": 0, "xla_disable_hlo_passes": "fusion-wrapper,fusion"}
    return on_xla(program, *arrays, **options)


def triples(element):
    return [x.ravel() for x in np.meshgrid(*[awkward(element)] * 3)]


def result_type(name, x):
    if name == "is_finite":
        return type_of(x.astype(bool))
    if name == "complex":
        return type_of(x.astype(np.result_type(x, 1j)))
    return type_of(x.real if name in ("abs", "real", "imag") else x)


@pytest.mark.parametrize("element", ELEMENTS)
def test_arithmetic(element):
    arrays = triples(element)
    kind = kind_of(arrays[0].dtype)
    names = [name for name, functions in FUNCTIONS.items() if kind in "".join(functions)]
    names = [name for name in names if name != "complex" or element in ("f32", "f64")]
    program = all_of(
        [(name, OPERAND_COUNTS.get(name, 1), result_type(name, arrays[0]), "") for name in names], arrays
    )
    for name, got, wanted in zip(names, run_text(program, *arrays), by_xla(program, *arrays), strict=True):
        print(name)
        assert_agree([got], [wanted], roundings=4 if name in ROUNDED or kind == "c" else 0)


@pytest.mark.parametrize("element", ELEMENTS)
def test_comparisons(element):
    arrays = triples(element)
    kind, flags = kind_of(arrays[0].dtype), f"tensor<{arrays[0].size}xi1>"
    orders = ["", ", compare_type = #stablehlo<comparison_type TOTALORDER>"] if kind == "f" else [""]
    ops = [
        ("compare", 2, flags, f"{{comparison_direction = #stablehlo<comparison_direction {way}>{order}}}")
        for way in (("EQ", "NE") if kind == "c" else ("EQ", "NE", "LT", "LE", "GT", "GE"))
        for order in orders
    ]
    program = all_of(ops, arrays)
    assert_agree(run_text(program, *arrays), by_xla(program, *arrays))


@pytest.mark.parametrize("element", ELEMENTS)
def test_conversions(element):
    x = awkward(element)
    if kind_of(x.dtype) == "f":
        x = np.concatenate([x, np.array([200, -200, 60000, -60000]).astype(x.dtype)])
    # The spec leaves open whether an imaginary part alone makes a number true.
    targets = [target for target in ELEMENTS if (target, x.dtype.kind) != ("i1", "c")]
    program = all_of([("convert", 1, f"tensor<{x.size}x{target}>", "") for target in targets], [x])
    for target, got, wanted in zip(
        targets, run_text(program, x, x, x), by_xla(program, x, x, x), strict=True
    ):
        print(target)
        assert_agree([got], [wanted])


@pytest.mark.parametrize("dialect", ["stablehlo", "mhlo"])
@pytest.mark.parametrize(
    ("name", "dtype", "a", "b", "wanted"),
    [
        ("add", np.int8, 127, 1, -128),
        ("subtract", np.uint32, 0, 1, 2**32 - 1),
        ("multiply", np.int64, 2**62, 4, 0),
        ("divide", np.int32, -7, 2, -3),
        ("divide", np.int32, -(2**31), -1, -(2**31)),
        ("divide", np.uint64, 2**64 - 1, 2, 2**63 - 1),
        ("remainder", np.int32, -7, 2, -1),
        ("shift_left", np.int32, 1, 32, 0),
        ("shift_right_logical", np.int8, -1, 1, 127),
        ("add", np.bool_, True, True, True),
        ("add", ml_dtypes.bfloat16, 256, 1, 256),
        ("add", np.float16, 65504, 16, np.inf),
        ("maximum", np.float32, np.nan, 1, np.nan),
        ("maximum", np.float32, -0.0, 0.0, 0.0),
        ("minimum", np.float32, 0.0, -0.0, -0.0),
    ],
)
def test_the_spec_at_rank_zero(dialect, name, dtype, a, b, wanted):
    a, b, wanted = (np.array(number, dtype) for number in (a, b, wanted))
    (got,) = run_text(one_op(f"{dialect}.{name}", [a, b], [wanted]), a, b)
    assert (got.dtype, got.shape, got.tobytes()) == (wanted.dtype, (), wanted.tobytes())


def test_total_order_tells_zeros_and_nans_apart():
    rising = np.float32([-np.nan, -np.inf, -1, -0.0, 0.0, 1, np.inf, np.nan])
    low, high = rising[:-1], rising[1:]
    attributes = """{comparison_direction = #stablehlo<comparison_direction LT>,
                     compare_type = #stablehlo<comparison_type TOTALORDER>}"""
    program = one_op("stablehlo.compare", [low, high], ["tensor<7xi1>"], attributes)
    assert run_text(program, low, high)[0].all()
    assert not run_text(program, high, low)[0].any()
