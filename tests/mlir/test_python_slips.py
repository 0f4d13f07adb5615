"""What someone who knows NumPy writes in IR, and the faults that only look like that."""

import re

import pytest

import hlo_viz as viz

FUNCTION = """#map = affine_map<(d0) -> (d0)>
func.func @main(%x: tensor<3xf32>, %s: f32, %n: i32, %c: memref<4x4xf32>, %i: index, %j: index) {
  LINE
  return
}"""
T, M = ": tensor<3xf32>", ": memref<4x4xf32>"
COMPARED = ": (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>"
# The slip, part of its hint, and the line as that hint mends it.
SLIPS = [
    ("%y = %x + %x", "stablehlo.add %a, %b", f"%y = stablehlo.add %x, %x {T}"),
    ("%y = 2 * %s", "arith.mulf for floats", "%y = arith.mulf %s, %s : f32"),
    ("%y = (%n ** %n) / %n", "math.ipowi for integers", "%y = math.ipowi %n, %n : i32"),
    ("%y = -%x", "stablehlo.negate", f"%y = stablehlo.negate %x {T}"),
    ("%y = %n >= %n", "arith.cmpi sge", "%y = arith.cmpi sge, %n, %n : i32"),
    ("%y = arith.cmpf !=, %s, %s : f32", "arith.cmpf une", "%y = arith.cmpf une, %s, %s : f32"),
    (f"%y = stablehlo.compare >, %x, %x {COMPARED}", "GT,", f"%y = stablehlo.compare GT, %x, %x {COMPARED}"),
    ("%s += %s", "never changes", "%new = arith.addf %s, %s : f32"),
    ("%y = %x", "second name", ""),
    (f"%y = %x, %x {T}", "name follows the =", f"%y = stablehlo.add %x, %x {T}"),
    (f"%y = stablehlo.add %x + %x {T}", "A comma", f"%y = stablehlo.add %x, %x {T}"),
    (f"%y = stablehlo.abs(%x) {T}", "Leave out the brackets", f"%y = stablehlo.abs %x {T}"),
    (f"%y = stablehlo.abs x {T}", "write %x.", f"%y = stablehlo.abs %x {T}"),
    ("%a = 0.0", "arith.constant 2.0 : f32", "%a = arith.constant 0.0 : f32"),
    ("%a = [1.0, 2.0]", "dense<[1.0, 2.0]>", "%a = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>"),
    (f"%a = stablehlo.constant 0.0 {T}", "dense<", f"%a = stablehlo.constant dense<0.0> {T}"),
    ("%a = True", "arith.constant true", "%a = arith.constant true"),
    ("%a = arith.constant True", "lower case", "%a = arith.constant true"),
    ("%a = arith.constant 0.5 : i32", "float type", "%a = arith.constant 0.5 : f32"),
    ("%a = arith.constant 1e-3 : f32", "1.0e-3", "%a = arith.constant 1.0e-3 : f32"),
    ("%a = arith.constant .5 : f32", "0.5", "%a = arith.constant 0.5 : f32"),
    ("%a = arith.constant inf : f32", "0x7F800000", "%a = arith.constant 0x7F800000 : f32"),
    *[(f"%y = stablehlo.abs %x {T} {note}", "with //", "") for note in ("# note", "#note", "/* note */")],
    *[(note, "with //", "// note") for note in ("# x = 2 < 3", "#note", '"""note"""')],
    (f"%y = affine.load %c[i, j] {M}", "write %i.", f"%y = affine.load %c[%i, %j] {M}"),
    (f"%y = memref.load %c[%i, j] {M}", "write %j.", f"%y = memref.load %c[%i, %j] {M}"),
    (f"%y = memref.load %c[0, 1] {M}", "each index as a value", f"%y = memref.load %c[%i, %j] {M}"),
    (f"%y = affine.load %c[%i][%j] {M}", "one pair", f"%y = affine.load %c[%i, %j] {M}"),
    (f"%y = affine.load %c[%i] {M}", "each dimension", f"%y = affine.load %c[%i, %j] {M}"),
    (f"%y = affine.load %c[%i, :] {M}", "slice", ""),
    (f"%y = affine.load %c[%i // 2, %j] {M}", "floordiv", f"%y = affine.load %c[%i floordiv 2, %j] {M}"),
    (f"%y = affine.load %c[%i % 2, %j] {M}", "mod", f"%y = affine.load %c[%i mod 2, %j] {M}"),
    ("%y = affine.load %c[%i, %j] : f32", "whole memref", f"%y = affine.load %c[%i, %j] {M}"),
    ("%y = %c[i, j]", "affine.load %a[%i, %j]", f"%y = affine.load %c[%i, %j] {M}"),
    ("%c[i, j] = %s", "affine.store %v, %a", f"affine.store %s, %c[%i, %j] {M}"),
    (f"%y = affine.store %s, %c[%i, %j] {M}", "gives no value", f"affine.store %s, %c[%i, %j] {M}"),
    ("for k in range(4):", "affine.for %i = 0 to 4", "affine.for %k = 0 to 4 { }"),
    ("affine.for k = 0 to 4 { }", "write %k.", "affine.for %k = 0 to 4 { }"),
    ("affine.for %k = 0 to 4:", "between { and }", "affine.for %k = 0 to 4 { }"),
    (f"%y = affine.lod %c[%i, %j] {M}", "mean affine.load?", f"%y = affine.load %c[%i, %j] {M}"),
    (f"%y = tensr.extract %x[%i] {T}", "mean tensor.extract?", f"%y = tensor.extract %x[%i] {T}"),
    (f"%y = stablehlo.absolute %x {T}", "mean stablehlo.abs?", f"%y = stablehlo.abs %x {T}"),
    (f"%y = stablehlo.log1p %x {T}", "log_plus_one?", f"%y = stablehlo.log_plus_one %x {T}"),
    (f"%y = stablehlo.greater %x, %x {T}", "mean stablehlo.compare?", ""),
    ("%y = arith.exp %s : f32", "mean math.exp?", "%y = math.exp %s : f32"),
    ("%y = arith.multiply %n, %n : i32", "arith.muli for integers", "%y = arith.muli %n, %n : i32"),
    ("%y = np.argsort(%x)", "np.argsort is Python's", ""),
    ("%y = arith.addi %s, %s : f32", "is for integers", "%y = arith.addf %s, %s : f32"),
    ("%y = arith.addf %n, %n : i32", "is for floats", "%y = arith.addi %n, %n : i32"),
    ("%y = stablehlo.abs %s : f32", "takes tensors", "%y = math.absf %s : f32"),
    ("%y = stablehlo.abs %x : tensor<(3,), f32>", "with x", f"%y = stablehlo.abs %x {T}"),
]


def refusal(line):
    """The place and MLIR's words, and the hint if there is one."""
    with pytest.raises(viz.HloVizError) as caught:
        viz.parse(FUNCTION.replace("LINE", line))
    place, _, _, *hint = str(caught.value).split("\n")
    return place, "".join(hint)


@pytest.mark.parametrize(("slip", "said", "mended"), SLIPS, ids=[slip for slip, *_ in SLIPS])
def test_a_slip_gets_its_line_and_a_hint_that_mends_it(slip, said, mended):
    place, hint = refusal(slip)
    assert place.startswith("<text>:3:") and said in hint
    assert "main" in viz.parse(FUNCTION.replace("LINE", mended)).functions


@pytest.mark.parametrize(
    "line",
    [
        f"%y = stablehlo.abs %x {T} #map",
        f"%y = stablehlo.abs %x {T} #toy.note",
        '%y = "toy.a"() {note = # toy.x} : () -> f32',
        f"%y = affine.load %c[%i, k] {M}",
        f"%y = affine.load %c[%i j] {M}",
        f"%y = affine.load %c[%i * %j, %j] {M}",
        f"%y = memref.load %c[%i, %j {M}",
        f"%y = stablehlo.abs %x, %x {T}",
        "%y = arith.constant dense<[1.0, 2.0]> : tensor<3xf32>",
        "%y = math.powf %s + 1",
    ],
)
def test_another_fault_that_looks_like_a_slip_gets_no_hint(line):
    assert refusal(line)[1] == ""


@pytest.mark.parametrize("name", ["mean", "argmax", "cumsum", "trace_it"])
def test_no_op_is_suggested_only_because_it_looks_like_one_of_numpys_names(name):
    assert "did you mean" not in refusal(f"%y = stablehlo.{name} %x {T}")[1]


def test_comments_and_names_change_no_hint():
    """Each would bring a hint of its own if it were taken for code."""
    comment = " // # %y = %x + %x, func @f, std.addi, dense<...>, xla_hlo.add, %c[i, j] = 0.0"
    for line in ("%y = arith.negf %q : f32", "%y = arith.negf %n : f32", "%y = arith.negf %s"):
        plain = refusal(line)[1]
        assert plain and refusal(line + comment)[1] == plain
        for name in ("%std.dev", "%loop.for", "%xla_hlo.sum"):
            assert refusal(re.sub("^%y", name, line))[1] == plain
