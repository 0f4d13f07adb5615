"""The dumps here are written by hand, in the forms that XLA's versions and back ends print."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.cli import main

EVERY_PASS = 'xla_dump_hlo_pass_re: ".*"\n'


def program(*lines, before=""):
    body = "".join(f"  {line}\n" for line in ("%x.1 = f32[2]{0} parameter(0)", *lines))
    return f"HloModule jit_f\n\n{before}ENTRY %main.9 (x.1: f32[2]) -> f32[2] {{\n{body}}}\n"


def unary(name, opcode, operand, line):
    place = f'metadata={{op_name="jit(f)/{opcode}" source_file="/src/model.py" source_line={line}}}'
    return f"%{name} = f32[2]{{0}} {opcode}(f32[2]{{0}} %{operand}), {place}"


UNUSED = unary("cos.7", "cosine", "x.1", 3)
START = program(
    UNUSED,
    unary("exp.2", "exponential", "x.1", 12),
    unary("log.3", "log", "exp.2", 12),
    "ROOT " + unary("neg.4", "negate", "log.3", 13),
)
SIMPLIFIED = program("ROOT " + unary("neg.4", "negate", "x.1", 13))


def write(folder, files, module="module_0003.jit_f"):
    for name, text in files.items():
        (folder / f"{module}.{name}").write_text(text)
    return folder


def simplification(folder, options=EVERY_PASS, **where):
    files = {
        "before_optimizations.txt": START,
        "0009.simplify.after_pipeline-start.before_algsimp.txt": START,
        "0010.simplify.after_algsimp.before_dce.txt": SIMPLIFIED,
        "cpu_after_optimizations.txt": SIMPLIFIED,
        "cpu_after_optimizations-buffer-assignment.txt": "allocation 0: size 8",
        "debug_options": options,
    }
    return write(folder, files, **where)


def test_the_verdict_names_the_pass_its_ops_and_their_line(tmp_path):
    trace = viz.load_trace(simplification(tmp_path))
    assert [(step.pass_name, step.pattern) for step in trace] == [("simplify", "algsimp")]
    report = viz.check(trace, np.array([95, 1], np.float32))
    assert report.verdicts[0].status == "different" and report.executable is None
    assert report.verdicts[0].reason == "log(exp(x_1)) → x_1, at model.py:12"


def test_a_difference_that_cancellation_would_excuse_is_still_told(tmp_path):
    large = "%c.2 = f32[2]{0} constant({1e8, 1e8})"
    start = program(large, "%a.3 = f32[2]{0} add(%x.1, %c.2)", "ROOT %s.4 = f32[2]{0} subtract(%a.3, %c.2)")
    write(tmp_path, {"before_optimizations.txt": start, "after_optimizations.txt": program()})
    (verdict,) = viz.check(viz.load_trace(tmp_path), np.ones(2, np.float32)).verdicts
    assert verdict.status == "different" and verdict.reason.startswith("x_1 + 1e8 - 1e8 → x_1; a change")


def test_with_only_some_passes_dumped_none_is_blamed_for_the_others(tmp_path):
    files = {
        "before_optimizations.txt": START,
        "0000.main.after_cse.before_fusion.txt": SIMPLIFIED,
        "0001.main.after_fusion.before_dce.txt": program(),
        "debug_options": 'xla_dump_hlo_pass_re: "fusion"\n',
    }
    assert [step.title for step in viz.load_trace(write(tmp_path, files))] == [
        "passes before fusion",
        "fusion",
    ]


def test_many_modules_are_listed_and_one_is_chosen(tmp_path, capsys):
    simplification(tmp_path)
    write(tmp_path, {"before_optimizations.txt": SIMPLIFIED}, module="module_0001.jit_negative")
    with pytest.raises(
        viz.HloVizError, match=r"2 modules.*module=3.*\n  1: jit_negative .*\n  3: jit_f \(4 dumps"
    ):
        viz.load_trace(tmp_path)
    assert [len(viz.load_trace(tmp_path, module=name)) for name in (3, "f", "module_0003", 1)] == [1, 1, 1, 0]
    assert len(viz.load_trace(tmp_path / "module_0003.jit_f.before_optimizations.txt")) == 1
    assert "--xla_dump_hlo_pass_re" in repr(viz.load_trace(tmp_path, module=1))
    with pytest.raises(viz.HloVizError, match="no modules named 'g'"):
        viz.load_trace(tmp_path, module="g")
    assert main(["steps", str(tmp_path)]) == 2 and "--module 3" in capsys.readouterr().err
    assert main(["steps", str(tmp_path), "--module", "3"]) == 0 and "algsimp" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (START[:-30], "cut short"),
        (program("%a.2 = what"), r"txt:5: this is no HLO instruction"),
        (program("ROOT %a.2 = f32[2]{0} negate(%y.1)"), "uses 'y.1', which is not defined"),
    ],
)
def test_a_damaged_dump_ends_the_trace_and_keeps_the_steps_before_it(tmp_path, text, complaint):
    trace = viz.load_trace(write(simplification(tmp_path), {"0011.simplify.after_dce.before_cse.txt": text}))
    assert [step.title for step in trace] == ["algsimp", "dce"]
    with pytest.raises(viz.HloVizError, match=complaint):
        _ = trace.result


def test_a_tpu_dump_with_tiles_copies_and_an_op_from_a_newer_xla(tmp_path):
    tiled = "f32[2]{0:T(128)S(1)}"
    negate = unary("neg.0", "negate", "p", 13).replace("f32[2]{0}", tiled)
    fused = f"%fused (p: f32[2]) -> f32[2] {{\n  %p = {tiled} parameter(0)\n  ROOT {negate}\n}}\n\n"
    lines = [
        f"%copy-start = ({tiled}, f32[2]{{0}}, u32[]{{:S(2)}}) copy-start(%x.1)",
        f"%copy-done = {tiled} copy-done(%copy-start)",
        f'%fusion.33 = {tiled} fusion(%copy-done), kind=kOutput, calls=%fused, backend_config={{"a":["1"]}}',
    ]
    files = {
        "cl_7463.before_optimizations.txt": SIMPLIFIED,
        "cl_7463.0007.msa.after_memory-space-assignment.before_x.txt": program(*lines, before=fused),
        "cl_7463.after_optimizations.txt": program(
            *lines, f"%z = {tiled} newfangled(%fusion.33), k=2", before=fused
        ),
    }
    trace = viz.load_trace(write(tmp_path, files))
    assert [op.short_name for op in trace[0].created] == ["copy_start", "copy_done", "fusion", "return"]
    assert [(op.name, op.attr("k")) for op in trace[1].created] == [("xla.newfangled", "2")]
    assert [verdict.status for verdict in viz.check(trace).verdicts] == ["same", "unchecked"]


def test_two_branches_that_run_one_computation_get_ops_of_their_own(tmp_path):
    shared = "%b {\n  %p = f32[2]{0} parameter(0)\n  ROOT %c.1 = f32[2]{0} constant({1, 2})\n}\n"

    def choosing(index):
        choice = f"ROOT %y.3 = f32[2] conditional(%i.{index}, %x.1, %x.1), branch_computations={{%b, %b}}"
        return program(f"%i.{index} = s32[] constant({index})", choice, before=shared)

    write(tmp_path, {"before_optimizations.txt": choosing(5), "after_optimizations.txt": choosing(6)})
    trace = viz.load_trace(tmp_path)
    ids = [op.id for op in trace.result.walk()]
    assert len(set(ids)) == len(ids) and len(trace[0].created) == 1
