import random
import re
import shutil
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.cli import main
from tests.support import random_lowerings
from tests.support.random_programs import LENGTH, control_flow
from tests.support.tools import TOOL, log_of, needs_tool
from tests.support.transformer import gradient_and_arguments
from tests.support.xla import on_xla

SECRET = np.float32(np.arange(24).reshape(4, 6) * 7.31 + 73520)


@viz.pattern("stablehlo.xor")
def xor_to_or(op, b):
    return b.op("stablehlo.or", op.operands, op.result.type)


def ops(module):
    return [op.short_name for op in module.walk()][2:-1]


def is_wrong(trace):
    return "different" in [verdict.status for verdict in viz.check(trace).verdicts]


def wrong_tool(folder, edit):
    """mlir-opt, but for a `cse` whose output goes through a shell command, which finds it in $out."""
    tool = folder / "mlir-opt-wrong"
    tool.write_text(f"""#!/bin/sh
case "$*" in *cse*) ;; *) exec {TOOL} "$@";; esac
out=$(mktemp); target=/dev/stdout; last=
for flag; do
  shift
  if [ "$last" = -o ]; then target=$flag; elif [ "$flag" != -o ]; then set -- "$@" "$flag"; fi
  last=$flag
done
{TOOL} "$@" -o $out && {{ {edit}; }} && cat $out > $target; status=$?; rm $out; exit $status""")
    tool.chmod(0o755)
    return tool


@pytest.mark.parametrize("seed", range(4))
def test_a_wrong_pattern_comes_down_to_its_op_and_xla_sees_the_difference(seed):
    rng = np.random.default_rng(seed)
    first, second = control_flow(rng, 2), control_flow(rng, 1)

    def function(n, x):
        return second(n, jax.lax.fori_loop(0, 2, lambda _, y: y ^ (y + 1), first(n, x)))

    small = viz.reduce(
        viz.trace(viz.from_jax(function, np.int32(2), np.arange(LENGTH, dtype="i")), xor_to_or)
    )
    assert ops(small.module) == ["xor"] and is_wrong(small)
    assert all(x.size == 1 for x in small.module.arguments)
    before, after = (on_xla(module, *small.module.arguments) for module in (small.module, small.result))
    assert not np.array_equal(before, after)


def test_the_ops_and_constants_that_a_pattern_needs_stay_and_the_users_numbers_go(tmp_path):
    @viz.pattern("stablehlo.subtract")
    def cancel(op, b):
        inner = b.definer(op.operands[0])
        return inner.operands[0] if inner and inner.name == "stablehlo.multiply" else None

    def function(x):
        return jnp.tanh(x / 1e6).T @ (jnp.abs(x) * 3 - x)

    small = viz.reduce(viz.trace(viz.from_jax(function, SECRET), cancel))
    assert ops(small.module) == ["multiply", "subtract"] and "Reduced from" in repr(small)
    assert {op.source.file for op in small.module.walk() if op.results} == {__file__}
    text = viz.export(small, tmp_path / "bug.mlir")[0].read_text()
    assert "735" not in text and ops(viz.parse(text)) == ops(small.module)


def test_a_pattern_that_raises_is_reduced_to_an_op_that_makes_it():
    @viz.pattern("stablehlo.rsqrt")
    def broken(op, b):
        return op.operands[3]

    small = viz.reduce(viz.trace(viz.from_jax(*gradient_and_arguments(1)), broken))
    assert ops(small.module) == ["rsqrt"] and "IndexError" in str(small.error)


def test_a_fault_of_xlas_is_a_script_that_needs_only_jax(tmp_path):
    def loss(x):
        y = jnp.sin(x).sum(0) + 100
        return (jnp.where(y > 0, (y + 1e8) - 1e8, 0) * 2).sum() + jnp.log(jnp.exp(y)).sum()

    trace = viz.trace_xla(loss, SECRET)
    if not is_wrong(trace):
        pytest.skip("this XLA makes neither rewrite")
    small = viz.reduce(trace)
    assert len(ops(small.module)) <= 5 and is_wrong(small)
    (script,) = viz.export(small, tmp_path / "bug.py")
    assert not re.search(f"hlo_viz|735|{re.escape(str(tmp_path))}", script.read_text())
    done = subprocess.run([sys.executable, "-I", script], capture_output=True, text=True)
    said = dict(line.split(":", 1) for line in done.stdout.splitlines() if ":" in line)
    assert done.returncode == 1 and not done.stderr
    assert said["got"].strip() != said["expected"].strip() == said["without algsimp"].strip()


@needs_tool
@pytest.mark.skipif(not shutil.which("mlir-runner-22"), reason="MLIR's runner is not installed")
@pytest.mark.parametrize(
    "text",
    [
        random_lowerings.program(random.Random(4)).replace("xori", "subi").replace("addi", "subi"),
        """func.func @f(%a: tensor<3x5xi32>, %b: tensor<3x5xi32>) -> tensor<3x5xi32> {
          %0 = arith.muli %a, %b : tensor<3x5xi32>
          %1 = arith.subi %0, %b : tensor<3x5xi32>
          return %1 : tensor<3x5xi32> }""",
    ],
    ids=["loops", "tensors"],
)
def test_a_tools_fault_is_a_file_whose_command_prints_expected_and_got(tmp_path, monkeypatch, text):
    tool = wrong_tool(tmp_path, "sed -i s/arith.subi/arith.addi/ $out")
    (tmp_path / "mlir-runner-wrong").symlink_to(shutil.which("mlir-runner-22"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    small = viz.reduce(viz.trace(viz.parse(text, tool=TOOL), viz.passes.mlir("sccp,cse", tool=tool)))
    assert ops(small.module) == ["subi"]
    report = viz.export(small, tmp_path / "bug.mlir")[0].read_text()
    assert str(tmp_path) not in report
    command = report.partition("after the pass:\n")[2].partition("\n\n")[0].replace("//", "")
    said = subprocess.run(
        command, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    a, b = (int(x.item()) for x in small.module.arguments)
    assert said.split() == ["expected:", str(a - b), "got:", str(a + b)]


@needs_tool
def test_a_crash_is_reduced_from_the_command_line(tmp_path, capsys):
    tool = wrong_tool(tmp_path, "if grep -q memref.store $out; then kill -ABRT $$; fi")
    text = log_of(random_lowerings.program(random.Random(4)), "convert-linalg-to-loops", "-o /dev/stderr")
    (tmp_path / "big.mlir").write_text(text)
    line = ["reduce", tmp_path / "big.mlir", "--tool", tool, "--mlir", "cse", "-o", tmp_path / "bug.mlir"]
    assert main(list(map(str, line))) == 0 and "crashed" in capsys.readouterr().out
    assert ops(viz.load(tmp_path / "bug.mlir")) == ["store"]


@needs_tool
def test_a_crash_in_a_log_is_reduced_with_its_tool(tmp_path):
    text = random_lowerings.program(random.Random(4))
    flags = "--mlir-print-ir-before-all --mlir-print-ir-after-all"
    (tmp_path / "log").write_text(log_of(text, "cse,test-pass-crash", flags))
    small = viz.reduce(viz.load_trace(tmp_path / "log", tool=TOOL))
    assert len(ops(small.module)) <= 1 and "crashed" in str(small.error)


def test_what_can_not_be_reduced_or_reported_says_why(tmp_path):
    module = viz.from_jax(lambda x: x ^ 5, np.arange(4, dtype="i"))
    wrong, right = viz.trace(module, xor_to_or), viz.trace(viz.example("case"))
    for work, said in [
        (lambda: viz.reduce(right), "nothing to reduce"),
        (lambda: viz.reduce(right, 0), "step 1 is same"),
        (lambda: viz.reduce(wrong, 3), "not one of this trace's steps"),
        (lambda: viz.reduce(module), "expected a trace"),
        (lambda: viz.reduce(viz.compare(module, wrong.result)), "no pass that can be run again"),
        (lambda: viz.export(wrong, tmp_path / "bug.mlir"), "viz.reduce"),
        (lambda: viz.export(viz.reduce(wrong[0]), tmp_path / "bug.py"), "as .mlir"),
    ]:
        with pytest.raises(viz.HloVizError, match=said):
            work()


def test_a_report_does_not_hold_many_of_the_users_numbers_unasked(tmp_path):
    trace = viz.trace(viz.from_jax(lambda x: x ^ (x + 1), np.arange(500, dtype="i")), xor_to_or)
    large = viz.reduce(trace, max_tries=1)
    assert "limit of 1 tries" in large.notes[1]
    with pytest.raises(viz.HloVizError, match=r"1,000 numbers.*values=True"):
        viz.export(large, tmp_path / "bug.mlir")
    assert viz.export(large, tmp_path / "bug.mlir", values=True)


def test_a_nan_is_not_reduced_to_the_rounding_behind_it():
    x = np.float32([0.1, 0.3, 0.7])
    trace = viz.trace_xla(lambda a, b: jnp.sqrt(a * a - b * b), x, x)
    if not np.isnan(trace.executable(x, x)).any():
        pytest.skip("this XLA fuses no multiply with a subtraction")
    small = viz.reduce(trace)
    assert np.isnan(small.executable(*small.module.arguments)).any()


def test_a_difference_from_before_any_pass_is_named():
    with pytest.raises(viz.HloVizError, match="before any pass"):
        viz.reduce(viz.trace_xla(lambda n: n * n, 100_000))


def test_a_report_names_the_inputs_as_its_program_does_and_not_as_the_users(tmp_path):
    @viz.pattern("stablehlo.subtract")
    def add_instead(op, b):
        return b.op("stablehlo.add", list(op.operands), [op.result.type])

    module = viz.from_jax(lambda x: jnp.sin(x) - jnp.cos(x), np.ones(3, "f"))
    small = viz.reduce(viz.trace(module, add_instead))
    assert viz.check(small).verdicts[0].summary.startswith("different on the reduced input")
    (path,) = viz.export(small, tmp_path / "bug.mlir")
    assert "// %arg0 " in path.read_text() and "@main(%arg0: " in path.read_text()
