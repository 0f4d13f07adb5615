from textwrap import indent

import numpy as np
import pytest

import hlo_viz as viz
from tests.support.tools import BUFFERIZE, MATMUL, TOOL, log_of, needs_tool, whole_numbers

CALLS = """
memref.global "private" constant @bias : memref<i32> = dense<7>
func.func private @outside(i32)
func.func @helper(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  %c = arith.addi %a, %b : i32
  return %c : i32
}
func.func @main(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %a = call @helper(%same) : (i32) -> i32
  %cell = memref.get_global @bias : memref<i32>
  %b = memref.load %cell[] : memref<i32>
  %c = memref.load %cell[] : memref<i32>
  %d = arith.addi %b, %c : i32
  %e = arith.addi %a, %d : i32
  return %e : i32
}"""
PIPELINE = "func.func(cse,canonicalize),symbol-dce"
BEFORE, AFTER = "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
GENERIC = "--mlir-print-op-generic"


def loaded(tmp_path, log, **options):
    (tmp_path / "log.txt").write_text(log, newline="")
    return viz.load_trace(tmp_path / "log.txt", **options)


def patterns(trace):
    return [step.pattern for step in trace]


def dump(title, op, inner="x"):
    function = f"func.func @main(%x: f32) -> f32 {{\n  %0 = math.{op} %{inner} : f32\n  return %0 : f32\n}}\n"
    return f"// -----// IR Dump {title} //----- //\n{function}\n"


@needs_tool
@pytest.mark.parametrize(
    ("flags", "steps"),
    [
        (f"{BEFORE} {AFTER}", ["cse", "canonicalize", "symbol-dce"]),
        (f"{BEFORE} {AFTER} {GENERIC} --mlir-print-debuginfo", ["cse", "canonicalize", "symbol-dce"]),
        (f"{BEFORE} {AFTER} --mlir-print-ir-after-change", ["cse", "canonicalize", "symbol-dce"]),
        (f"{BEFORE} {AFTER} --mlir-print-ir-tree-dir=tree", ["cse", "canonicalize", "symbol-dce"]),
        (BEFORE, ["cse", "canonicalize"]),
        (AFTER, ["canonicalize", "symbol-dce"]),
        (
            f"{BEFORE} {AFTER} --mlir-print-ir-module-scope --mlir-disable-threading",
            ["cse", "cse", "canonicalize", "symbol-dce"],
        ),
    ],
)
def test_functions_go_back_into_their_module(tmp_path, flags, steps):
    log = log_of(CALLS, PIPELINE, flags, tmp_path)
    trace = viz.load_trace(tmp_path) if "tree" in flags else loaded(tmp_path, log)
    assert patterns(trace) == steps
    assert bool(trace.notes) == (BEFORE not in flags)
    for module in (trace.module, *(step.after for step in trace)):
        assert viz.run(module, 3)[0] == 2 * 9 + 14
    assert not any(step.created for step in trace)


@needs_tool
def test_custom_syntax_needs_the_tool_and_generic_does_not(tmp_path):
    pipeline = f"{BUFFERIZE},func.func(convert-linalg-to-loops)"
    custom, generic = (log_of(MATMUL, pipeline, f"{BEFORE} {AFTER} {form}") for form in ("", GENERIC))
    with pytest.raises(viz.HloVizError, match=r'(?s)log.txt, line 1.*linalg dialect.*tool="mlir-opt"'):
        loaded(tmp_path, custom)
    for trace in loaded(tmp_path, custom, tool=TOOL), loaded(tmp_path, generic):
        a, b, c = whole_numbers((2, 3), (3, 4), (2, 4))
        assert patterns(trace) == ["one-shot-bufferize", "convert-linalg-to-loops"] and viz.check(trace).ok
        np.testing.assert_array_equal(a @ b + c, viz.run(trace.result, a, b, c)[0])


@needs_tool
def test_a_module_inside_the_module_keeps_its_place(tmp_path):
    inner = CALLS[CALLS.index("func.func @helper") : CALLS.index("func.func @main")]
    program = (
        f"module {{ {inner} }} module {{ {inner.replace('helper', 'other')} }} func.func private @outside()"
    )
    trace = loaded(tmp_path, log_of(program, "cse,builtin.module(inline),symbol-dce", f"{BEFORE} {AFTER}"))
    assert patterns(trace) == ["cse", "symbol-dce"]
    assert all("@helper" in str(step.after) and "@other" in str(step.after) for step in trace)


@needs_tool
@pytest.mark.parametrize(
    ("last", "said"),
    [
        ("test-pass-crash", "ends with a crash in test-pass-crash"),
        ("transform-interpreter", "transform-interpreter pass failed.*named sequence"),
    ],
)
def test_a_bad_end_keeps_the_steps_before_it(tmp_path, last, said):
    trace = loaded(tmp_path, log_of(CALLS, f"cse,{last}", f"{BEFORE} {AFTER}"))
    assert patterns(trace) == ["cse", last]
    with pytest.raises(viz.HloVizError, match=said):
        _ = trace.result


def test_the_headings_of_each_version_and_the_noise_between_dumps(tmp_path):
    warning = "\x1b[1ma.mlir:1:1: \x1b[0;1;35mwarning: \x1b[0munused\nfunc.func @main() {\n^\n\x1b[0m"
    log = "starting\n" + dump("Before One (one)", "sin") + warning + dump("After One (one)", "cos")
    log += dump("After TwoPass: two{a=1 b={2}}", "tan") + dump("After Three", "exp")
    log += dump("After Four", "log").replace("-----// IR", "*** IR").replace("//----- //", "***")
    trace = loaded(tmp_path, log.replace("\n", "\r\n"))
    assert patterns(trace) == ["one", "two", "Three", "Four"]
    assert [op.short_name for step in trace for op in step.created] == ["cos", "tan", "exp", "log"]


@pytest.mark.parametrize(
    ("last", "said"),
    [
        (dump("After Two (two)", "tan")[:-12], "line 13 is cut short"),
        (dump("After Two (two)", "tan", "nothing"), "line 13.*undeclared SSA value"),
        ("LLVM ERROR: out of memory\n", "crash in a pass after one: LLVM ERROR: out of memory"),
    ],
)
def test_a_damaged_log_keeps_the_steps_before_the_damage(tmp_path, last, said):
    trace = loaded(tmp_path, dump("Before One (one)", "sin") + dump("After One (one)", "cos") + last)
    assert len(trace) == 2 and not trace[0].error
    with pytest.raises(viz.HloVizError, match=said):
        _ = trace.result


def test_unknown_dialects_read_alike_with_aliases_and_without(tmp_path):
    function = """"toy.func"() <{sym_name = "f"}> ({
  %0 = "toy.alloc"() {kind = #toy.kind<KIND>} : () -> memref<2xf32, #toy.space<shared>>
}) : () -> ()
"""
    inside = indent(function.replace("KIND", "#wide"), "  ")
    log = "// -----// IR Dump After A //----- //\n#wide = #toy.width<8>\n"
    log += f'"builtin.module"() ({{\n{inside}}}) : () -> ()\n'
    log += "// -----// IR Dump After B //----- //\n" + function.replace("KIND", "#toy.width<8>")
    trace = loaded(tmp_path, log)
    *_, alloc = trace.module.walk()
    assert len(trace) == 0 and alloc.result.type.layout == "#toy.space<shared>" and alloc.source is None


def test_an_op_of_two_regions_survives_and_jaxlib_does_not_judge_another_mlir(tmp_path):
    def function(op):
        return f""""func.func"() <{{function_type = () -> (), sym_name = "f"}}> ({{
  "arith.{op}"() : () -> ()
  "func.return"() : () -> ()
}}) : () -> ()
"""

    members = indent('"toy.pair"() ({\n}, {\n}) : () -> ()\n' + function("older"), "  ")
    log = f'// -----// IR Dump After A //----- //\n"builtin.module"() ({{\n{members}}}) : () -> ()\n'
    trace = loaded(tmp_path, log + "// -----// IR Dump After B //----- //\n" + function("newer"))
    assert [len(op.regions) for op in trace.result.walk() if op.name == "toy.pair"] == [2]
    assert viz.check(trace).verdicts[0].status == "unchecked"


def each_line(change):
    return lambda log: "".join(f"{change(number, line)}\n" for number, line in enumerate(log.splitlines()))


SAVED = {
    "timestamps": each_line(lambda n, line: f"2025-03-01T10:59:{n:02}.{n * 7919}Z {line}"),
    "padded times": each_line(lambda n, line: f"[{n * 3.7:7.2f}] {line}".rstrip()),
    "quoted": each_line(lambda n, line: f"> {line}"),
    "indented": each_line(lambda n, line: f"    {line}"),
    "indented but for the first line": lambda log: indent(log, "\t").lstrip(),
    "trailing spaces": each_line(lambda n, line: line + " " * (n % 3)),
    "double spaced": lambda log: log.replace("\n", "\n\n"),
    "CR": lambda log: log.replace("\n", "\r"),
    "no-break spaces": lambda log: log.replace(" ", "\xa0"),
    "BOM": lambda log: f"\ufeff{log}",
}


@needs_tool
@pytest.mark.parametrize("way", SAVED)
def test_a_log_as_people_save_it_gives_the_same_trace(tmp_path, way):
    log = log_of(CALLS, PIPELINE, f"{BEFORE} {AFTER} --mlir-print-debuginfo")
    clean, saved = (loaded(tmp_path, each) for each in (log, SAVED[way](log)))
    assert patterns(saved) == patterns(clean) and not saved.notes
    assert [str(step.after) for step in saved] == [str(step.after) for step in clean]


def test_an_empty_log_is_named(tmp_path):
    with pytest.raises(viz.HloVizError, match="is empty"):
        loaded(tmp_path, "")


def test_a_log_in_utf16_is_named(tmp_path):
    (tmp_path / "log.txt").write_text(dump("After One (one)", "sin"), "utf-16")
    with pytest.raises(viz.HloVizError, match="UTF-16"):
        viz.load_trace(tmp_path / "log.txt")


def test_a_pass_that_runs_others_keeps_its_own_work(tmp_path):
    log = dump("Before Outer (outer)", "sin") + dump("Before A (a)", "cos") + dump("After A (a)", "tan")
    log += dump("Before B (b)", "exp") + dump("After B (b)", "log") + dump("After Outer (outer)", "sqrt")
    assert patterns(loaded(tmp_path, log)) == ["outer", "a", "outer", "b", "outer"]


def test_a_function_that_calls_what_only_a_later_dump_has_waits_for_it(tmp_path):
    def module(*members):
        return f"module {{\n{indent(''.join(members), '  ')}}}\n"

    alone, declared = "func.func @main() {\n  return\n}\n", "func.func private @new()\n"
    calling = alone.replace("return", "call @new() : () -> ()\n  return")
    dumps = {"a": module(alone), "b": calling, "c": module(calling, declared)}
    trace = loaded(
        tmp_path, "".join(f"// -----// IR Dump After {k} //----- //\n{v}\n" for k, v in dumps.items())
    )
    assert (
        patterns(trace) == ["b to c"]
        and "@new" not in str(trace.module)
        and "can't be read" in trace.notes[-1]
    )
    assert list(trace.result.functions) == ["main", "new"]


@needs_tool
def test_a_module_inside_an_op_of_another_dialect(tmp_path):
    inner = CALLS[CALLS.index("func.func @helper") : CALLS.index("func.func @main")]
    program = f"gpu.module @device {{ builtin.module {{ {inner} }} }} func.func private @outside()"
    log = log_of(program, "sccp,gpu.module(builtin.module(cse)),symbol-dce", f"{BEFORE} {AFTER}")
    trace = loaded(tmp_path, log, tool=TOOL)
    assert patterns(trace) == ["cse", "symbol-dce"] and not trace.error and not trace.notes
