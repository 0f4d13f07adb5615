import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hlo_viz as viz
from hlo_viz.rewrite import ModulePass
from tests.support.exports import unpacked

UNKNOWN_OP = """func.func @main(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "foreign.op"(%a) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "stablehlo.einsum"(%0, %a) {einsum_config = "ij,jk->ik"}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}"""
COMMAND = [sys.executable, "-m", "hlo_viz"]


def test_steps_tells_each_step(cli):
    result = cli("steps -", "case")
    assert (result.status, result.err) == (0, "")
    for step in viz.trace(viz.parse(str(viz.example("case")))):
        assert f"Step {step.index + 1} of 3: {step.title}" in result.out
        assert step.explanation in result.out


def test_steps_with_diff(cli):
    lines = [line.strip() for line in cli("steps - --diff", "einsum").out.splitlines()]
    assert any(line.startswith("-") and "stablehlo.einsum" in line for line in lines)
    assert any(line.startswith("+") and "stablehlo.dot_general" in line for line in lines)


def test_steps_says_why_there_are_none(cli):
    result = cli("steps - -p unroll --tile 3x3", "unroll")
    assert result.status == 0
    assert "No steps: nothing is rewritten by unroll_vectors" in result.out
    assert "Declined arith.addf (unroll): the tile 3x3 does not divide" in result.out


def test_lower_prints_the_result_from_a_file_or_standard_input(cli):
    Path("my sort.mlir").write_text(str(viz.example("sort")))
    expected = str(viz.trace(viz.example("sort")).result).strip()
    assert cli("lower 'my sort.mlir'").out.strip() == cli("lower -", "sort").out.strip() == expected


def test_lower_keeps_declined_ops_out_of_the_program(cli):
    result = cli("lower - --tile 3x3", "unroll")
    assert str(viz.parse(result.out)) == str(viz.example("unroll"))
    assert "Declined arith.addf" in result.err


def test_a_chunk_is_chosen(cli):
    text = f"{viz.example('sort')}\n// -----\n{viz.example('einsum')}"
    assert "dot_general" in cli("lower - --chunk 1", stdin=text).out
    assert "with --chunk:" in cli("lower -", stdin=text).err


def test_the_status_of_check_tells_same_from_different_from_unchecked(cli):
    same, different = cli("check -", "einsum_trace"), cli("check - --buggy", "einsum_trace")
    unchecked = cli("check -", stdin=UNKNOWN_OP)
    assert (same.status, different.status, unchecked.status) == (0, 1, 3)
    assert "1 same" in same.out
    assert "@main differs at result 0" in different.out
    assert "foreign.op" in unchecked.out


def test_the_seed_chooses_the_inputs(cli):
    reports = [cli(f"check - --buggy --seed {seed}", "einsum_trace").out for seed in (1, 1, 2)]
    assert reports[0] == reports[1] != reports[2]


@pytest.mark.parametrize("command", ["steps -", "lower -", "check -", "export - -o out.svg"])
def test_a_pass_that_fails_is_an_error_and_not_a_miscompile(cli, monkeypatch, command):
    def crash(module):
        raise viz.HloVizError("the pass crashed")

    monkeypatch.setattr(viz.passes, "mlir", lambda name, **_: ModulePass(name, [(name, crash)]))
    result = cli(f"{command} -p einsum --mlir cse", "einsum")
    assert result.status == 2
    assert "the pass crashed" in result.err
    assert "func.func" not in result.out


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ("", ["out-01.svg", "out-02.svg", "out-03.svg"]),
        ("--steps 2-3", ["out-02.svg", "out-03.svg"]),
        ("--step 2", ["out.svg"]),
    ],
)
def test_export_lists_the_files_that_it_wrote(cli, flags, files):
    result = cli(f"export - -o out.svg {flags}", "case")
    assert (result.status, result.out.split(), sorted(os.listdir())) == (0, files, files)
    assert "Step 2 of 3" in Path(files[-2:][0]).read_text(encoding="utf-8")


def test_export_draws_the_program_before_or_after(cli):
    for when in ("before", "after"):
        cli(f"export - -o {when}.svg --program {when}", "einsum")
    assert "dot_general" not in Path("before.svg").read_text(encoding="utf-8")
    assert "dot_general" in Path("after.svg").read_text(encoding="utf-8")


def test_export_makes_slides_and_figures(cli):
    assert cli("export - -o out.svg --step 1 --slides", "case").out.split()[-1] == "out-05.svg"
    cli("export - -o out.svg --step 1 --change 1 --mode after --width 3in --bare", "case")
    written = Path("out.svg").read_text()
    assert 'width="288"' in written and "Before" not in written and "Step 1" not in written


def test_export_passes_the_style_on(cli):
    def exported(flags):
        cli(f"export - -o out.png --step 1 {flags}", "einsum")
        return Image.open("out.png").convert("RGBA")

    plain = exported("")
    assert exported("--scale 2").width == pytest.approx(2 * plain.width, abs=2)
    assert exported("--theme dark").getpixel((0, 0))[0] < 128 < plain.getpixel((0, 0))[0]
    assert exported("--transparent").getpixel((0, 0))[3] == 0


def test_example_lists_and_prints(cli):
    assert cli("example").out.split() == viz.examples()
    assert str(viz.parse(cli("example while").out)) == str(viz.example("while"))
    assert cli("example while").out.startswith("// ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("steps missing.mlir", "there is no file missing.mlir"),
        ("steps .", "holds no dumps"),
        ("steps - --frobnicate", "unrecognized arguments: --frobnicate"),
        ("check - --entry nope", "no function @nope"),
        ("example nope", "no example 'nope'"),
        ("export -", "-o/--output"),
        ("export - -o out.bmp", "out.bmp"),
        ("export - -o missing/out.svg", "cannot write"),
        ("export - -o out.svg --scale 0", "scale"),
        ("export - -o out.svg --change 1", "give --step too"),
        ("export - -o out.svg --step 1 --change 2", "no change 2"),
        ("export - -o out.svg --step 1 --width 1cm", "give it --width "),
        ("export - -o out.svg --step 0", "no step 0: the steps are 1 to 3"),
        ("export - -o out.svg --steps 2-4", "no step 4: the steps are 1 to 3"),
        ("export - -o out.svg --steps 3-2", "such as 2-5"),
        ("export - -o out.svg --step 1 -p fft", "no rewrite applies"),
        ("export - -o out.svg --program before -p fft", "applies no passes"),
    ],
)
def test_bad_input_is_a_message_and_status_2(cli, line, message):
    result = cli(line, "case")
    assert (result.status, result.out, os.listdir()) == (2, "", [])
    assert message in result.err


def test_no_command_prints_the_help(cli):
    result = cli("")
    assert result.status == 0
    assert all(command in result.out for command in ("lab", "steps", "lower", "check", "export", "doctor"))


def test_an_interrupt_is_a_message(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("hlo_viz.cli.inputs.trace_as_flagged", interrupted)
    result = cli("steps -", "case")
    assert (result.status, result.err) == (130, "hlo-viz: interrupted\n")


def test_a_syntax_error_gives_its_place_and_no_traceback():
    text = "func.func @main() {\n  retrun\n}"
    result = subprocess.run([*COMMAND, "lower", "-"], input=text, capture_output=True, text=True)
    assert result.returncode == 2
    assert "hlo-viz: error: <stdin>:2:3:" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_reader_that_leaves_early_causes_no_traceback():
    with subprocess.Popen([*COMMAND, "example"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("line", "example", "said"),
    [
        ("steps - --max-steps 1", "unroll", "raise it with --max-steps"),
        ("steps -  --tile 2x2x4", "unroll", "try --tile 2x4"),
        ("check - --entry nope", "case", "choose one of main with --entry"),
        ("check - --max-ops 1", "while", "raise it with --max-ops"),
        ("check - --max-bytes 1", "einsum", "raise it with --max-bytes"),
        ("export - -o a.gif --steps 1-2", "case", "choose some with --steps,"),
        ("export - -o a.svg --scale 0", "case", "--scale is a number"),
        ("export - -o a.png --step 1 --scale 99", "case", "lower --scale,"),
        ("export - -o a.svg --width wide", "case", "--width is a length"),
        ("export - -o a.svg --step 1 --width 1cm", "case", "choose another --mode"),
        ("export - -o a.html --slides", "case", "no --width and no --slides"),
        ("export - -o a.html --mode after", "case", "no --mode for one side"),
        ("export - -o a.html --theme print", "case", "no --theme for print"),
        ("export - -o a.py", "case", "what hlo-viz reduce gives"),
    ],
)
def test_a_message_names_a_flag_and_no_python_keyword(cli, monkeypatch, line, example, said):
    monkeypatch.setattr(import_module("hlo_viz.exporting.formats"), "MAX_GIF_STEPS", 1)
    done = cli(line, example)
    printed = done.out + done.err
    assert said in printed and "=..." not in printed and "viz." not in printed


def test_arrays_are_exported_only_when_asked_for(cli, tmp_path):
    np.save(tmp_path / "index.npy", np.int32(1))
    np.save(tmp_path / "x.npy", np.float32(731))
    line = "export - -o a.svg --step 1 --mode picture --input index.npy --input x.npy"
    assert cli(line, "case").status == 0 and "yours" not in (tmp_path / "a.svg").read_text()
    assert cli(f"{line} --values", "case").status == 0 and "yours: 1, 731" in (tmp_path / "a.svg").read_text()
    assert "takes 2" in cli("check - --input x.npy", "case").err
    assert "a.svg is not an array" in cli("check - --input a.svg", "case").err


def test_an_interrupt_while_the_command_imports():
    script = """
import signal, sys
class Interrupter:
    def find_spec(self, name, *_):
        if name == "numpy":
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Interrupter())
from hlo_viz.cli import main
main(["example"])"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "hlo-viz: interrupted\n")


def test_compared_files_are_exported_without_their_folders(cli, tmp_path):
    (tmp_path / "takeover").mkdir()
    trace = viz.trace(viz.example("einsum"))
    for name, module in ("a", trace.module), ("b", trace.result):
        (tmp_path / "takeover" / f"{name}.mlir").write_text(str(module))
    for name in "out.svg", "out.html":
        assert cli(f"export takeover/a.mlir {tmp_path}/takeover/b.mlir -o {name} --step 1").status == 0
        text = unpacked(tmp_path / name)
        assert "a.mlir to b.mlir" in text and "takeover" not in text
