import gc

import pytest

import hlo_viz as viz
from hlo_viz.errors import LimitError
from hlo_viz.ir.generic import to_generic

PROGRAM = """func.func @main(%x: i32, %c: i1) -> i32 {
  %a = arith.addi %x, %x : i32
  %r = scf.if %c -> i32 {
    %b = arith.subi %a, %x : i32
    scf.yield %b : i32
  } else {
    scf.yield %a : i32
  }
  %d = arith.addi %r, %x : i32
  return %d : i32
}"""


def rename(old, new, benefit=1):
    @viz.pattern(f"arith.{old}", benefit=benefit)
    def renamed(op, b):
        return b.op(f"arith.{new}", op.operands, op.result.type, named=op.result.name)

    return renamed


def roots(trace):
    return [step.matched[0].results[0].name for step in trace]


@pytest.fixture
def module():
    return viz.parse(PROGRAM)


def test_program_order_among_equals_and_benefit_before_that(module):
    assert roots(viz.trace(module, rename("subi", "ori"), rename("addi", "ori"))) == ["a", "b", "d"]
    assert roots(viz.trace(module, rename("addi", "ori"), rename("subi", "ori", 2))) == ["b", "a", "d"]


@pytest.mark.parametrize(("benefit", "winner"), [(1, "arith.ori"), (2, "arith.xori")])
def test_on_one_op_the_first_listed_wins_a_tie(module, benefit, winner):
    trace = viz.trace(module, rename("subi", "ori"), rename("subi", "xori", benefit))
    assert [op.name for step in trace for op in step.created] == [winner]


def test_new_ops_are_rewritten_in_one_pass_but_not_by_an_earlier_pass(module):
    second, first = rename("ori", "xori"), rename("subi", "ori")
    assert len(viz.trace(module, second, first)) == 2
    trace = viz.trace(module, viz.Pass("early", [second]), viz.Pass("late", [first]))
    assert [step.pass_name for step in trace] == ["late"] and trace.pass_names == ("early", "late")


def test_steps_chain_and_the_input_is_untouched(module):
    text = to_generic(module)
    trace = viz.trace(module, rename("addi", "muli"), rename("subi", "ori"))
    states = [PROGRAM, PROGRAM.replace("addi", "muli", 1)]
    states += [states[1].replace("subi", "ori"), PROGRAM.replace("addi", "muli").replace("subi", "ori")]
    expected = [str(viz.parse(state)) for state in states]
    assert [str(step.before) for step in trace] == expected[:-1]
    assert [str(step.after) for step in trace] == expected[1:] and str(trace.result) == expected[-1]
    assert to_generic(module) == text and trace[0].before is module
    assert to_generic(viz.trace(module, rename("addi", "muli"), rename("subi", "ori")).result) == to_generic(
        trace.result
    )


def test_a_step_knows_what_it_touched(module):
    @viz.pattern("arith.subi")
    def negate_and_add(op, b):
        b.explain(f"{op.operands[0]} comes from {b.definer(op.operands[0]).name}.")
        b.stage("negate")
        negated = b.op("arith.muli", [op.operands[1], b.constant(-1, "i32")], "i32")
        b.stage("add")
        return b.op("arith.addi", [op.operands[0], negated], "i32")

    trace = viz.trace(module, negate_and_add, rename("muli", "ori"))
    step, subtraction = trace[0], trace[0].matched[0]
    assert [op.result.name for op in step.matched] == ["b", "a"] and step.erased == (subtraction,)
    assert (step.title, step.explanation) == ("Negate and add", "%a comes from arith.addi.")
    stages = {name: [op.short_name for op in ops] for name, ops in step.stages.items()}
    assert stages == {"negate": ["constant", "muli"], "add": ["addi"]}
    assert step.origins == {op.id: subtraction.id for op in step.created}
    assert {op.location for op in step.created} == {"<text>:4:10"}
    makers = [trace.maker(op.id) for op in (subtraction, step.created[1], trace[1].created[0])]
    assert makers == [None, step, trace[1]] and "def negate_and_add" in step.source


def test_moved_ops_are_neither_created_nor_erased(module):
    @viz.pattern("scf.if")
    def take_then(op, b):
        return b.inline(op.regions[0])

    (step,) = viz.trace(module, take_then)
    assert step.created == () and [op.short_name for op in step.erased] == ["if", "yield", "yield"]


def test_declined_lists_reasons_in_program_order_for_ops_that_remain(module):
    @viz.pattern("arith.*")
    def picky(op, b):
        if op.result.name == "d":
            b.skip("not a candidate")
        b.decline(f"{op.result} is fine")

    found = [(d.op.name, d.pattern, d.reason) for d in viz.trace(module, picky).declined]
    assert found == [("arith.addi", "picky", "%a is fine"), ("arith.subi", "picky", "%b is fine")]
    assert [d.reason for d in viz.trace(module, picky, rename("subi", "ori")).declined][1:] == [
        "%b_1 is fine"
    ]


def test_a_declined_op_is_tried_again_after_a_distant_edit(module):
    @viz.pattern("arith.addi")
    def last_first(op, b):
        if any(user.name == "arith.addi" and user.id != op.id for user in b.users(op.operands[1])[::-1][:1]):
            b.decline("a later addition is left")
        return op.operands[0]

    trace = viz.trace(module, last_first)
    assert roots(trace) == ["d", "a"] and not trace.declined


def test_a_kept_op_can_be_wrapped(module):
    @viz.pattern("arith.subi")
    def wrap(op, b):
        if any(user.name == "my.wrap" for user in b.users(op.result)):
            b.skip("wrapped")
        return b.op("my.wrap", b.keep(op), "i32")

    (step,) = viz.trace(module, wrap)
    ops = {op.name: op for op in step.after.walk()}
    assert step.error is None and ops["my.wrap"].operands == ops["arith.subi"].results
    assert [user.name for user in step.graph_after.users(ops["my.wrap"].result)] == ["scf.yield"]


def test_a_kept_op_that_shrinks_is_not_taken_for_a_loop(monkeypatch):
    @viz.pattern("my.box")
    def hoist(op, b):
        with b.reopen(op.regions[0]) as body:
            if not body.ops:
                b.skip("empty")
            first = body.ops.pop(0)
            b.keep(op.regions[0].block.terminator)
        b.keep(first)
        b.keep(op, [body])

    monkeypatch.setattr("hlo_viz.rewrite.recorder.MAX_GENERATIONS", 5)
    trace = viz.trace(viz.parse('"my.box"() ({' + '"my.op"() : () -> ()\n' * 10 + "}) : () -> ()"), hoist)
    assert len(trace) == 9 and trace.error is None


def test_max_steps_names_the_pattern_and_keeps_the_steps(module):
    assert len(viz.trace(module, rename("addi", "ori"), max_steps=2)) == 2
    with pytest.raises(LimitError, match=r"limit of 1 steps.*renamed.*max_steps") as caught:
        viz.trace(module, rename("addi", "ori"), max_steps=1)
    assert str(caught.value.trace.result).count("arith.ori") == 1


def test_an_interrupt_inside_a_pattern_leaves_everything_usable(module):
    @viz.pattern("arith.subi")
    def interrupted(op, b):
        with b.region():
            raise KeyboardInterrupt

    earlier = viz.trace(module, rename("addi", "ori"))
    with pytest.raises(KeyboardInterrupt):
        viz.trace(module, rename("addi", "ori"), interrupted)
    assert gc.isenabled() and str(module) == str(viz.parse(PROGRAM))
    assert str(viz.trace(module, rename("addi", "ori")).result) == str(earlier.result)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda m: viz.trace(PROGRAM), "viz.parse"),
        (lambda m: viz.trace(m, viz.passes.unroll_vectors), "call it"),
        (lambda m: viz.trace(m, [viz.passes.unroll_vectors()]), "one by one"),
        (lambda m: viz.trace(m, "cse"), "viz.passes.mlir"),
        (lambda m: viz.trace(m, max_steps="9"), "max_steps"),
        (lambda m: viz.pattern(roots), "name the ops"),
        (lambda m: viz.pattern("a.b", benefit="high"), "benefit"),
        (lambda m: viz.Pass("mine", [roots]), "@viz.pattern"),
    ],
)
def test_wrong_arguments(module, call, said):
    with pytest.raises(viz.HloVizError, match=said):
        call(module)


def test_a_step_is_found_by_its_title_and_a_missing_one_names_the_choices():
    trace = viz.trace(viz.example("unroll"))
    assert trace["Fork to slices"] is next(step for step in trace if step.title == "Fork to slices")
    with pytest.raises(viz.HloVizError, match=r"no trace\['fusion'\]: the titles are Unroll into tiles, "):
        trace["fusion"]
    with pytest.raises(IndexError, match=rf"the last is trace\[{len(trace) - 1}\]"):
        trace[len(trace)]
    with pytest.raises(viz.HloVizError, match="has no steps"):
        viz.trace(trace.result)[0]
