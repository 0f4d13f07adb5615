"""All that needs a run of a lesson: its cells, what its prose says of them, and its exercises.

It is one file so that one worker has it, and runs each lesson once.
"""

import re

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.course.exercises import EXERCISES as GRADED
from tests.course.attempts import LAZY_ANSWERS, OTHER_RIGHT_ANSWERS, SLIPS
from tests.course.lessons import EXERCISES, FOLDER, NOTEBOOKS, cells_of
from tests.course.running import run_all, run_cell
from tests.support.tools import needs_tool


def variables(lesson):
    return dict(run_all(NOTEBOOKS[lesson]).variables)


def source(lesson, part):
    (found,) = (code for code in run_all(NOTEBOOKS[lesson]).outputs if part in code)
    return found


def shown(lesson, part):
    return run_all(NOTEBOOKS[lesson]).outputs[source(lesson, part)].value


def changed(lesson, old, new, scope=None):
    return run_cell(source(lesson, old).replace(old, new), scope or variables(lesson))


def names(ops):
    return [op.short_name for op in ops]


def computing(module):
    return names(op for op in module.walk() if op.results)


def statuses(report):
    return [verdict.status for verdict in report.verdicts]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_each_cell_runs_and_displays_with_no_error_or_warning(path):
    run = run_all(path)
    assert len(run.outputs) == sum(cell.cell_type == "code" for cell in cells_of(path))
    assert run.warned == []


def test_the_first_rewrite():
    assert [names(step.erased) for step in variables(1)["trace"]] == [["multiply"], ["constant"]]
    assert statuses(shown(1, "times_anything")) == ["different"]
    assert changed(1, "dense<2.0>", "dense<1.0>").ok


def test_einsum():
    assert shown(2, "EinsumLab").trace[0].created[-1].ints("permutation") == (2, 0, 1)
    for equation in ("bij,bjk->bik", "i,j->ij", "ij,ij->ij"):
        assert computing(viz.EinsumLab(equation=equation).trace.result) == ["dot_general"]
    assert "reduce" in computing(viz.EinsumLab(equation="ij,k->ik").trace.result)
    with pytest.raises(viz.HloVizError, match="'i'"):
        viz.EinsumLab(equation="ii,i->i")


def test_map():
    assert computing(shown(3, "viz.trace(program, collapse)").trace.result) == ["subtract", "multiply"]
    assert computing(variables(3)["leaky"].result).count("broadcast_in_dim") == 2
    assert "stablehlo.if" in shown(3, ".declined")


def test_control_flow():
    assert viz.run(shown(4, '"while"').trace.result, 1.5) == (12,)
    assert computing(shown(4, "CaseLab").trace.result).count("if") == 3
    assert statuses(shown(4, "0, 3.0")) == ["same", "unchecked", "unchecked"]
    assert changed(4, "0, 3.0", "2, 3.0").ok


def test_sort():
    assert shown(5, "sort_pairs")[1].tolist() == np.argsort(variables(5)["keys"], stable=True).tolist()
    values = [3, np.nan, 1, 2]
    np.testing.assert_array_equal(viz.run(viz.SortLab(values=values).trace.result, values)[0], values)


def test_fork_and_join():
    lowering = shown(6, "UnrollLab").trace
    table = next(cell.source for cell in cells_of(NOTEBOOKS[6]) if "| Benefit |" in cell.source)
    rows = re.findall(r"^\| ([\d, ]+) \| (.*?) \| .* \| (\d) \|$", table, re.M)
    listed = [(int(n), title, int(benefit)) for steps, title, benefit in rows for n in steps.split(",")]
    assert listed == [(step.index + 1, step.title, step.rule.benefit) for step in lowering]
    assert [op.ints("offsets") for op in lowering[4].created] == [(0, 0), (0, 3), (2, 0), (2, 3)]
    assert computing(viz.UnrollLab(chain=4).trace.result).count("extract_strided_slice") == 8


@pytest.mark.parametrize("length", [8, 9])
def test_fft(length):
    plan = next(
        op for op in viz.FftLab(lengths=[4, length]).trace[2].created if op.short_name == "fft.create"
    )
    assert plan.ints("out_strides") == (20, 5, 1)


def test_xlas_fft_has_the_strides_of_our_plan():
    scope = variables(7)
    launched = [op for op in scope["for_h100"].result.walk() if op.attr("hlo_viz.launch")]
    assert [op.result.type.shape for op in launched] == [(2, 4, 8), (2, 4, 5), (4, 5, 2)]
    assert "xla_shape" not in scope["call"].attributes
    assert scope["strides"] == scope["plan"].ints("out_strides") == (20, 5, 1)
    assert shown(7, "viz.show(for_h100").step == len(scope["for_h100"]) - 1


def test_patterns():
    doubled = shown(8, "viz.show(viz.trace(program, times_two)").trace
    assert [str(step.matched[0].result) for step in doubled] == ["%first"]
    stepper = shown(8, "def constant_to_the_right")
    assert stepper.trace[stepper.step].error

    scope, last_line = variables(8), "    return b.op(op.name, [right, left]"
    prose = next(cell.source for cell in cells_of(NOTEBOOKS[8]) if "Mend the pattern" in cell.source)
    changed(8, last_line, re.search(r"```python\n(.*?)```", prose, re.S)[1] + last_line, scope)
    mended = run_cell(re.search(r"`(viz\.trace.*?)`", prose)[1], scope)
    assert computing(mended.result) == ["constant", "add", "add", "multiply"]


def test_one_pattern_is_proved_one_refuted_and_one_fails_at_an_edge():
    pytest.importorskip("z3")
    assert [verdict.proved for verdict in shown(8, "viz.check(viz.trace(program, times_two))").verdicts] == [
        True
    ]

    (refuted,) = shown(8, "quarter_by_shift").verdicts
    assert refuted.status == "different" and refuted.counterexample.inputs[0] < 0
    unsigned = source(8, "quarter_by_shift").replace("i32", "ui32")
    assert statuses(run_cell(unsigned, variables(8))) == ["different"]
    assert run_cell(unsigned.replace("arithmetic", "logical"), variables(8)).verdicts[0].proved

    (edged,) = shown(8, "minus_itself").verdicts
    assert edged.status == "same" and not edged.proved and not np.isfinite(edged.edge.inputs[0]).all()
    trace = variables(8)["trace"]
    assert statuses(viz.check(trace, strict=True)) == ["different"]
    assert statuses(shown(8, "np.inf")) == ["different"]
    assert run_cell(source(8, "minus_itself").replace("f32", "i32"), variables(8)).verdicts[0].proved


def test_the_grader_counts_the_proofs():
    pytest.importorskip("z3")
    prose = next(cell.source for cell in cells_of(NOTEBOOKS[8]) if "only those reciprocals" in cell.source)
    grade = run_cell(re.search(r"```python\n(.*?)```", prose, re.S)[1], variables(8))
    assert "proved for all inputs: 2 of 4" in str(grade)


def test_the_bugs_hide_from_the_tests_that_the_lesson_names():
    grade = variables(9)["grade"]
    assert shown(9, "square_to_sum").ok and not viz.check(variables(9)["trace"]).ok
    tried = [grade("expose_einsum", text) for text in ("ij,jk->ik", "ij,j->i", "i,i->", "bxy,bijy->bijx")]
    tried += [grade("expose_unroll", shape, [2, 2]) for shape in ([4, 2], [4, 4])]
    tried += [grade("expose_fft", "RFFT", 5, "f32")]
    assert all("The bug hides" in feedback.message for feedback in tried)


def test_the_original_pass_is_right_until_a_student_puts_in_the_answer(capsys):
    assert "1 same" in run_all(NOTEBOOKS[9]).outputs[source(9, "suspect = ")].printed
    changed(9, 'suspect = "ij,jk->ik"', 'suspect = "ij,ji->"')
    assert "1 different" in capsys.readouterr().out


def test_jax():
    counts = run_all(NOTEBOOKS[10]).outputs[source(10, "names.count")].printed.splitlines()
    assert counts == ["halve_three_times: 0 while, 3 divide", "halve_until_small: 1 while, 1 divide"]
    assert shown(10, "viz.check(trace)").ok
    assert [computing(step.after).count("sort") for step in shown(10, "inline,cse")] == [2, 1]


def traffic(trace):
    return viz.cost(trace.module).bytes, viz.cost(trace.result).bytes


def test_the_memory_of_attention():
    written, best = shown(11, "def attention"), variables(11)["best"]
    assert [(array.shape, array.op.short_name) for array in written.live[:2]] == [
        ((1024, 1024), "dot_general"),
        ((1024, 1024), "broadcast_in_dim"),
    ]
    assert sum(array.bytes for array in written.live if array.is_argument) == 196_608
    before, after = (
        [array.op.short_name for array in viz.memory(side).arrays if array.shape == (1024, 1024)]
        for side in (best.before, best.after)
    )
    assert "broadcast_in_dim" in before and "broadcast_in_dim" not in after


def test_fusion():
    scope = variables(11)
    compiled, x = scope["compiled"], scope["x"]
    assert shown(11, "def layer") == viz.cost(compiled.module)
    assert traffic(compiled) == (32_000, 16_000) and viz.cost(compiled.result).flops == 3000
    assert computing(compiled.result) == ["fusion", "multiply", "add", "tanh"]
    assert shown(11, "viz.check(compiled").executable.status == "same"

    def with_result(expression):
        return traffic(viz.trace_xla(eval(f"lambda x, w, b: ({expression})", scope), x, x, x))

    prose = next(cell.source for cell in cells_of(NOTEBOOKS[11]) if "Change `layer`" in cell.source)
    longer, of_x, pair = map(with_result, re.findall(r"- Return .*?`(.*?)`", prose))
    assert longer == (40_000, 16_000) and of_x[1] == 8000 and pair[1] >= 20_000


def test_the_recording_shows_why_jit_changed_a_number():
    recorded, fractions = (variables(11)[name] for name in ("recorded", "fractions"))
    assert [step.title for step in recorded[:5]] == [*["algsimp", "constant_folding"] * 2, "algsimp"]
    assert statuses(shown(11, "viz.check(recorded")) == ["same", "same", "different", "same", "same", "same"]
    assert viz.run(recorded.module, fractions)[0].tolist() == [0, 2, 3]
    assert viz.run(recorded.result, fractions)[0].tolist() == fractions.tolist()
    assert [computing(step.after).count("add") for step in recorded[:5]] == [2, 2, 2, 1, 0]
    assert computing(variables(11)["there_and_back"].result) == ["copy"]


def test_the_cache():
    assert run_all(NOTEBOOKS[12]).outputs[source(12, "cache_misses")].printed == "208 misses\n80 misses\n"
    lab = shown(12, "CacheLab")
    assert lab._server.settings["misses_by_tile"][1] == 80 and lab._server.settings["misses_by_tile"][4] == 32
    roomy = viz.CacheLab(lines=12)._server.settings["misses_by_tile"]
    assert roomy[1] == roomy[4] == 32
    by_order = {
        o: viz.CacheLab("matmul", order=o)._server.settings["misses_by_tile"][1] for o in ("ijk", "ikj")
    }
    assert by_order["ikj"] < by_order["ijk"] / 2


def test_matmul_to_loops():
    lowering = variables(12)["lowering"]
    table = next(cell.source for cell in cells_of(NOTEBOOKS[12]) if "| Step | Pass |" in cell.source)
    assert re.findall(r"^\| \d \| `(.*?)`", table, re.M) == [step.title for step in lowering]
    assert [names(step.after.walk()).count("for") for step in lowering] == [0, 3, 6, 6, 0]
    assert names(lowering.result.walk()).count("cond_br") == 6
    first, last = (
        [op.id for op in m.walk() if op.short_name in ("mulf", "addf")]
        for m in (lowering.module, lowering.result)
    )
    assert first == last
    costs = [viz.cost(step.after) for step in lowering[:3]]
    assert [(cost.flops, cost.bytes) for cost in costs] == [(384, 416), (384, 3072), (384, 3072)]
    assert viz.cost(lowering.result).unknown
    output = run_all(NOTEBOOKS[12]).outputs[source(12, "array_equal")]
    assert output.value.ok and output.printed == "True\n"


def test_each_block_at_the_end_of_the_matmul_branches_back():
    printed = run_all(NOTEBOOKS[12]).outputs[source(12, "text.index")].printed
    edges = re.findall(r"^  \^bb(\d+):.*?cf\.br \^bb(\d+)", printed, re.M | re.S)
    assert [int(start) for start, end in edges if int(end) < int(start)] == [12, 13, 14, 15, 16, 17]
    buffer = np.zeros(4, np.float32)
    viz.run(variables(12)["one_loop"], buffer, 7.0)
    assert buffer.tolist() == [7] * 4


@needs_tool
def test_the_live_pipeline_gives_the_recording_and_can_be_changed(monkeypatch):
    monkeypatch.chdir(FOLDER)
    live = shown(12, "tile-size=2")
    assert live.trace is not variables(12)["lowering"]
    assert str(live.trace.result) == str(variables(12)["lowering"][2].after)
    assert " min " in str(changed(12, "tile-size=2", "tile-size=4").trace.result)
    unrolled = changed(12, "affine-loop-tile{tile-size=2}", "func.func(affine-loop-unroll{unroll-factor=2})")
    assert computing(unrolled.trace.result).count("mulf") == 2


@needs_tool
def test_a_slip_in_the_pipeline_is_named_with_no_advice_to_install(capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    changed(12, "affine-loop-tile{", "affine-loop-tyle{")
    printed = run_all(NOTEBOOKS[12]).outputs[source(12, "tools = ")].printed + capsys.readouterr().out
    assert "affine-loop-tyle" in printed and "This is the recording" in printed and "install" not in printed


def test_with_no_tool_it_says_how_to_get_one_and_shows_the_recording(capsys):
    scope = variables(12)
    changed(12, '"mlir-opt-22", "iree-opt", "mlir-opt"', '"no-such-opt"', scope)
    assert run_cell(source(12, "pipeline = "), scope).trace is scope["lowering"]
    printed = capsys.readouterr().out
    assert "pip install" in printed and "This is the recording" in printed


def test_many_devices():
    def collectives(*splits):
        return [name for name in names(viz.ShardLab(*splits).trace.result.walk()) if name.startswith("all_")]

    assert collectives("rows", "whole") == [] and collectives("rows", "rows") == ["all_gather"]
    assert collectives() == ["all_reduce"] and collectives("columns", "whole", "rows") == ["all_to_all"]
    output = run_all(NOTEBOOKS[13]).outputs[source(13, "xla.trace")]
    assert output.value.ok and output.printed == "each device sends 384 bytes\n"


def answer(name, source):
    """The feedback on `source`, typed into an exercise's cell."""
    return run_cell(source, dict(run_all(EXERCISES[name].lesson).variables))


def with_change(name, old, new):
    solution = EXERCISES[name].solution
    assert old in solution
    return answer(name, solution.replace(old, new))


@pytest.mark.parametrize("attempts", [SLIPS, LAZY_ANSWERS, OTHER_RIGHT_ANSWERS])
def test_each_exercise_is_in_a_lesson_and_is_tried_in_each_way(attempts):
    assert set(GRADED) == set(EXERCISES) == {name for name, *_ in attempts}


@pytest.mark.parametrize("name", EXERCISES)
def test_run_all_leaves_it_unsolved_with_a_hint(name):
    lesson, blank, _ = EXERCISES[name]
    feedback = run_all(lesson).outputs[blank].value
    assert feedback.status == "unsolved" and feedback.hint and not feedback


@pytest.mark.parametrize("name", EXERCISES)
def test_the_folded_solution_passes(name):
    feedback = answer(name, EXERCISES[name].solution)
    assert feedback and feedback.status == "solved", feedback


@pytest.mark.parametrize(("name", "old", "new", "said"), [*SLIPS, *LAZY_ANSWERS])
def test_a_slip_or_a_lazy_answer_fails_with_a_short_reason(name, old, new, said):
    feedback = with_change(name, old, new)
    assert feedback.status == "wrong" and said in repr(feedback), feedback
    assert not feedback and len(feedback.evidence.splitlines()) <= 20
    assert not re.search(r"max_\w+=|static_argnums", repr(feedback))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("name", "old", "new"), OTHER_RIGHT_ANSWERS)
def test_another_right_answer_passes(name, old, new):
    feedback = with_change(name, old, new)
    assert feedback.status == "solved", feedback
