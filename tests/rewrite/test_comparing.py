import random

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.select.op_counts import OpCounts
from hlo_viz.ir.generic import to_generic
from hlo_viz.rewrite.snapshot import Snapshot
from hlo_viz.rewrite.whole_module import trace_snapshots


def chain(*names, stem="v"):
    lines = [f"%{stem}{i + 1} = math.{name} %{stem}{i} : f32" for i, name in enumerate(names)]
    body = "\n".join([*lines, f"return %{stem}{len(names)} : f32"])
    return viz.parse(f"func.func @main(%{stem}0: f32) -> f32 {{\n{body}\n}}")


def changed(step):
    return [op.short_name for op in step.erased], [op.short_name for op in step.created]


def shape_of(module):
    """The program with its ids and names taken out."""
    return to_generic(viz.parse(to_generic(module)))


def test_renaming_is_no_change():
    (step,) = viz.compare(chain("sin", "sin", "exp"), chain("sin", "sin", "exp", stem="w"))
    assert (step.erased, step.created, step.matched) == ((), (), ())
    assert step.explanation == "This step changed nothing."


@pytest.mark.parametrize("stem", ["v", "w", ""])
@pytest.mark.parametrize(
    ("before", "after", "erased", "created"),
    [
        ("sin sin exp sin sin exp", "sin sin cos sin sin cos", "exp exp", "cos cos"),
        ("sin cos sin cos", "exp sin cos sin cos", "", "exp"),
        ("exp sin cos log sin cos tan", "sin cos sin cos", "exp log tan", ""),
        ("sin sin sin", "sin sin", "sin", ""),
    ],
)
def test_a_small_edit_is_a_small_change(before, after, erased, created, stem):
    old = chain(*before.split(), stem=stem and "v")
    (step,) = viz.compare(old, chain(*after.split(), stem=stem))
    assert changed(step) == (erased.split(), created.split())


def test_one_op_in_place_of_two_has_both_as_origins():
    (step,) = viz.compare(chain("sin", "exp", "log", "tan"), chain("sin", "absf", "tan", stem="w"))
    (made,) = step.created
    assert [step.graph_before.header(id).short_name for id in step.all_origins[made.id]] == ["log", "exp"]
    assert step.origins == {made.id: step.all_origins[made.id][0]}
    assert viz.check(step.trace, np.float32(-1)).verdicts[0].status == "different"


@pytest.mark.parametrize("name", ["case", "fft", "map", "sort_pairs", "unroll_1d", "while"])
def test_every_state_of_a_lowering_is_rebuilt_from_its_text(name):
    lowering = viz.trace(viz.example(name))
    modules = [lowering.module, *(step.after for step in lowering[:4]), lowering.result, lowering.module]
    trace = viz.compare(*(viz.parse(to_generic(module)) for module in modules))
    counts = OpCounts(trace)
    for step, module in zip(trace, modules[1:], strict=True):
        after, graph = step.after, step.graph_after
        assert shape_of(after) == shape_of(module)
        ids = [op.id for op in after.walk()]
        assert ids == sorted(ids, key=graph.position)
        assert counts.inside(graph.root, graph) == len(ids) - 1
        for block in (block for op in after.walk() for block in op.blocks):
            assert [op.id for op in graph.children(block.id)] == [op.id for op in block.ops]
        assert shape_of(viz.parse(str(after))) == shape_of(module)


def test_reordered_ops_keep_their_ids_and_the_history_keeps_their_order():
    def program(order):
        lines = "\n".join(f'"toy.op{n}"() : () -> ()' for n in order)
        return viz.parse(f"func.func @main() {{\n{lines}\nreturn\n}}")

    generator = random.Random(0)
    orders = [generator.sample(range(8), generator.randint(4, 8)) for _ in range(12)]
    for step, before, order in zip(viz.compare(*map(program, orders)), orders, orders[1:], strict=False):
        block = step.after.functions["main"].regions[0].block
        assert [op.name for op in step.graph_after.children(block.id)[:-1]] == [f"toy.op{n}" for n in order]
        assert len(step.created) == len(set(order) - set(before))


def records(trace):
    return sum(map(len, trace.graph.history.versions.values()))


def test_a_step_stores_only_what_changed():
    names = ["sin", "cos"] * 50
    modules = [chain(*names[:at], "exp", *names[at:], stem="") for at in (10, 30, 50, 70)]
    assert records(viz.compare(*modules)) <= 104 + 3 * 6
    assert records(viz.trace(modules[0], viz.passes.mlir("cse,canonicalize"))) == 104


def test_an_error_ends_the_trace_and_idle_snapshots_are_left_out():
    crash = viz.HloVizError("it crashed")
    modules = {"": chain("sin"), "idle": chain("sin"), "busy": chain("cos"), "last": crash, "unread": None}
    trace = trace_snapshots(map(Snapshot, modules, modules.values()))
    assert [step.title for step in trace] == ["busy", "last"]
    assert trace.error is crash


def test_titles():
    module = chain("sin")
    assert [step.title for step in viz.compare(module, module, module, titles=["a", "b"])] == ["a", "b"]
    with pytest.raises(viz.HloVizError, match="a list of 1 text, one for each step"):
        viz.compare(module, module, titles=["a", "b"])
    with pytest.raises(viz.HloVizError, match="expected a module"):
        viz.compare(module, "after.mlir")


def test_changes_among_many_ops_that_look_alike_stay_apart():
    def program(is_edited):
        generator, lines, values = random.Random(0), [], ["%x"]
        for step in range(300):
            if is_edited and step % 50 == 25:
                lines.append(f"%{len(lines)} = math.sin {values[-1]} : f32")
                values[-1] = f"%{len(lines) - 1}"
            name = generator.choice(["addf", "mulf"])
            operands = ", ".join(generator.choice(values[-reach:]) for reach in (5, 50))
            values.append(f"%{len(lines)}")
            lines.append(
                f"{values[-1]} = arith.{'subf' if is_edited and step % 50 == 10 else name} {operands} : f32"
            )
        body = "\n".join([*lines, f"return {values[-1]} : f32"])
        return viz.parse(f"func.func @main(%x: f32) -> f32 {{\n{body}\n}}")

    (step,) = viz.compare(program(False), program(True))
    assert len(step.erased) == 6 and changed(step)[1] == ["subf", "sin"] * 6
