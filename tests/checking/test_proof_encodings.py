"""Each op's encoding gives what the interpreter gives, on all operands of 8 bits."""

import numpy as np
import pytest

from hlo_viz.execute.dialects.numbers import reinterpret, width_of
from hlo_viz.execute.interpreter import Interpreter
from hlo_viz.execute.running import running
from hlo_viz.ir import Attribute, Op, Value, parse_type, tensor
from hlo_viz.ir.hazards import hazards_of

z3 = pytest.importorskip("z3")

from hlo_viz.checking.proof import terms  # noqa: E402
from hlo_viz.checking.proof.encodings import ARITH, CASTS, HLO, encoder  # noqa: E402
from tests.support.circuits import Circuit  # noqa: E402

F8 = "f8E4M3"
ELEMENTS = {"b": "i1", "i": "i8", "u": "ui8", "f": F8}
UNARY = """abs ceil count_leading_zeros floor is_finite negate negf not popcnt
    round_nearest_afz round_nearest_even sign sqrt"""
ARITH_CASTS = [
    *(("extsi", source, "i16") for source in ("i1", "i8")),
    *(("extui", source, "i11") for source in ("i1", "i8")),
    *(("trunci", "i8", target) for target in ("i1", "i3")),
    *((name, "i8", "index") for name in ("index_cast", "index_castui")),
    *((name, source, F8) for name in ("sitofp", "uitofp") for source in ("i1", "i8")),
    *((name, F8, target) for name in ("fptosi", "fptoui") for target in ("i1", "i8")),
    *(("extf", source, "f32") for source in (F8, "f8E3M4")),
    ("truncf", "f16", "f8E3M4"),
    ("truncf", "bf16", F8),
    ("bitcast", "i8", F8),
]


def cases():
    def plain(name, element):
        arity = 1 if name.partition(".")[2] in UNARY.split() else 2
        return name, [element] * arity, "i1" if name.endswith("is_finite") else element, {}

    for name, encodings in HLO.items():
        yield from (plain(f"stablehlo.{name}", ELEMENTS[kind]) for kind in "".join(encodings))
    for name in ARITH:
        yield from (
            plain(f"arith.{name}", element) for element in ([F8] if name[-1] == "f" else ["i8", "i1"])
        )
    for element in ELEMENTS.values():
        for direction in ("EQ", "NE", "LT", "LE", "GT", "GE"):
            yield "stablehlo.compare", [element] * 2, "i1", {"comparison_direction": direction}
        yield from (("stablehlo.convert", [element], target, {}) for target in (*ELEMENTS.values(), "f32"))
        yield "stablehlo.clamp", [element] * 3, element, {}
        yield "stablehlo.select", ["i1", element, element], element, {}
    yield "stablehlo.bitcast_convert", [F8], "ui8", {}
    yield from (("arith.cmpi", ["i8"] * 2, "i1", {"predicate": n}) for n in range(10))
    yield from (("arith.cmpf", [F8] * 2, "i1", {"predicate": n}) for n in range(16))
    yield from ((f"arith.{name}", [source], target, {}) for name, source, target in ARITH_CASTS)


def all_operands(types):
    """As bits. Of three operands of 8 bits, the first is only a few."""
    ranges = [np.arange(2 ** width_of(type), dtype="u2") for type in types]
    if len(types) == 3 and len(ranges[0]) > 2:
        ranges[0] = np.array([0, 0x31, 0x7F, 0x80], "u2")
    return [x.ravel() for x in np.meshgrid(*ranges, indexing="ij")]


def op_of(name, elements, result, attributes, lanes):
    values = [Value(n, tensor([lanes], each), "v") for n, each in enumerate([*elements, result])]
    return Op(0, name, tuple(values[:-1]), (values[-1],), {k: Attribute.of(v) for k, v in attributes.items()})


def encoded(name, elements, result, attributes):
    types = list(map(parse_type, elements))
    operands = all_operands(types)
    circuit = Circuit(len(operands[0]))
    given = [terms.from_bits(circuit.input(x, width_of(t)), t) for x, t in zip(operands, types, strict=True)]
    arrays = [x.astype(f"u{t.dtype.itemsize}").view(t.dtype) for x, t in zip(operands, types, strict=True)]
    value = encoder(name, attributes, types, parse_type(result))(*given)
    op = op_of(name, elements, result, attributes, circuit.lanes)
    hazards = [hazard for hazard in hazards_of(op) if hazard.kind != "either sign"]
    left_open = z3.Or(
        *(terms.where_it_holds(hazard, value, given) for hazard in hazards), z3.BoolVal(False, value.ctx)
    )
    return circuit, arrays, op, value, left_open


@pytest.mark.parametrize("case", list(cases()), ids=lambda case: " ".join(map(str, case)))
def test_an_encoding_is_the_interpreter(case):
    name, _, result, _ = case
    circuit, arrays, op, value, left_open = encoded(*case)
    with running():
        expected = Interpreter({}.get).prepare(op)(*arrays)
        # No bits are promised for a NaN.
        is_open = np.isnan(arrays[0]) if "bitcast" in name else False
    type = parse_type(result)
    bits = reinterpret(expected, type, parse_type(f"ui{width_of(type)}")).astype("u8")
    agrees = value == terms.from_bits(circuit.input(bits, width_of(type)), type)
    wrong = ~(circuit.holds(z3.Or(agrees, left_open)) | is_open)
    assert not wrong.any(), [x[wrong][:5] for x in (*arrays, expected)]


def test_every_cast_is_tested():
    assert {name for name, _, _ in ARITH_CASTS} >= set(CASTS)


def beyond(low, high):
    return lambda x: ~((low <= x) & (x <= high))


SIGNED, UNSIGNED = beyond(-128, 127), beyond(0, 255)


@pytest.mark.parametrize(
    ("name", "flag", "is_left_open"),
    [
        ("arith.addi", "nsw", lambda a, b: SIGNED(a + b)),
        ("arith.subi", "nuw", lambda a, b: UNSIGNED(a % 256 - b % 256)),
        ("arith.muli", "nsw, nuw", lambda a, b: SIGNED(a * b) | UNSIGNED((a % 256) * (b % 256))),
        ("arith.shli", "nsw", lambda a, b: (b % 256 > 7) | SIGNED(a << b % 8)),
        ("arith.shrui", "", lambda a, b: b % 256 > 7),
        ("arith.floordivsi", "", lambda a, b: (b == 0) | ((a == -128) & (b == -1))),
        ("arith.remsi", "", lambda a, b: (b == 0) | ((a == -128) & (b == -1))),
        ("arith.remui", "", lambda a, b: b == 0),
        ("stablehlo.divide", "", lambda a, b: b == 0),
        ("arith.fptosi", "", lambda x: SIGNED(np.trunc(x))),
        ("arith.fptoui", "", lambda x: UNSIGNED(np.trunc(x))),
    ],
)
def test_just_what_the_specification_leaves_open_is_excused(name, flag, is_left_open):
    elements = [F8] if "fpto" in name else ["i8", "i8"]
    circuit, arrays, _, _, left_open = encoded(name, elements, "i8", {"overflowFlags": flag})
    with running():
        expected = is_left_open(*(x.astype("f8" if "fpto" in name else "i8") for x in arrays))
    np.testing.assert_array_equal(circuit.holds(left_open), expected)
