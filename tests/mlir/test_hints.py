import pytest

import hlo_viz as viz

PROGRAM = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = stablehlo.add %x, %x : tensor<3xf32>
  return %y : tensor<3xf32>
}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "hint"),
    [
        *[("stablehlo.add", name, "mean stablehlo.add?") for name in ("stableHLO.add", "add", "np.add")],
        ("stablehlo.add", "stablehlo.mul", "mean stablehlo.multiply?"),
        ("stablehlo.add", "linalg.add", "--mlir-print-op-generic"),
        ("stablehlo.add", "zzz", "starts with its dialect"),
        ("return", "retrun", "mean return?"),
        ("}\n", "// }", "the { on line 1 is never closed"),
        ("}\n", "}}", "The } on line 4 closes nothing"),
        (" {\n", "\n", "opening { missing"),
        *[("f32", name, "mean f32?") for name in ("float32", "float", "F32")],
        ("f32", "uint8", "mean ui8?"),
        ("f32", "bfloat16", "mean bf16?"),
        ("f32", "string", "Types look like"),
        ("tensor", "Tensor", "mean tensor?"),
        ("3xf32", "3,f32", "with x"),
        ("f32>)", "f32)", "closing >"),
        ("  return %y : tensor<3xf32>\n", "", "hand back the results"),
        ("%y : tensor<3xf32>", "%y", "The type is missing"),
        ("%x, %x", "%x, %z", "Nothing above makes this value"),
        ("%x, %x", "%x, 2.0", "A number first needs"),
        ("%x, %x", "%x %x", "comma"),
        ("%y =", "y =", "write %y"),
        ("%y =", "%x =", "set only once"),
        ("%x : tensor<3xf32>", "%x : tensor<4xf32>", "the one that this value has"),
        ("%x : tensor<3xf32>", "%x : tensor<3xf32>;", "semicolon"),
        ("@main", "main", "starts with @"),
        ("func.func", "def", "starts with func.func"),
        ("  return", "  # done\n  return", "starts with //"),
        ("add %x, %x", "constant dense<1>", "write 1.0"),
    ],
)
def test_a_beginners_slip_ends_in_a_line_on_what_to_write(right, wrong, hint):
    with pytest.raises(viz.HloVizError) as caught:
        viz.parse(PROGRAM.replace(right, wrong))
    assert hint in str(caught.value).split("\n")[-1]
