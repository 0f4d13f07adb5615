"""A dialect from outside the package. Its name is used in no other test, as definitions are for good."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.graph.labels import attribute_lines, region_label

TWICE = """func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %y = "guest.twice"(%x) ({
  ^bb0(%a: tensor<2xi32>):
    %b = stablehlo.negate %a : tensor<2xi32>
    %c = stablehlo.add %b, %b : tensor<2xi32>
    "guest.end"(%c) : (tensor<2xi32>) -> ()
  }) : (tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}"""


@viz.runs("guest.twice")
def twice(interpreter, op, x):
    return interpreter.run_region(op.regions[0], interpreter.run_region(op.regions[0], [x]))


viz.define_op("guest.twice", regions=["repeated"], control_flow=True)
viz.define_op("guest.end", terminator=True)


def one_op(name, returned="%y"):
    return viz.parse(f"""func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {{
      %y = "{name}"(%x) : (tensor<2xi32>) -> tensor<2xi32>
      return {returned} : tensor<2xi32>
    }}""")


def named(module, name):
    return next(op for op in module.walk() if op.name == name)


def test_an_op_with_a_region_runs_and_a_step_inside_it_is_checked():
    module = viz.parse(TWICE)
    assert viz.run(module, [1, 2])[0].tolist() == [4, 8]
    assert region_label(named(module, "guest.twice"), 0) == "repeated"
    wrong = viz.pattern("stablehlo.add")(lambda op, b: op.operands[0])
    assert viz.check(viz.trace(module, wrong)).verdicts[0].summary.startswith("different at result 0")


def test_a_terminator_of_ones_own_can_be_rewritten_and_is_checked_in_its_place():
    @viz.pattern("guest.end")
    def end_early(op, b):
        if (total := b.definer(op.operands[0])).name == "stablehlo.add":
            b.op("guest.end", total.operands[:1])

    assert viz.check(viz.trace(viz.parse(TWICE), end_early)).verdicts[0].status == "different"


def test_a_result_takes_the_ops_type():
    viz.runs("guest.wide")(lambda interpreter, op, x: x * np.int64(3))
    (result,) = viz.run(one_op("guest.wide"), [1, 2])
    assert result.tolist() == [3, 6] and result.dtype == np.int32


@pytest.mark.parametrize(
    ("handler", "said"),
    [
        (lambda x: None, "0 result"),
        (lambda x: [x, x], "2 result"),
        (lambda x: x.sum(), r"the shape \(\) for a tensor<2xi32>"),
        (lambda x: x / 2, "for a tensor<2xi32>"),
        (lambda x: "two", "'two' for a"),
        (lambda x: np.negative(x, out=x), "read-only"),
        (lambda x: 1 // 0, "by zero"),
    ],
)
def test_a_wrong_handler_is_an_error_that_names_the_op(handler, said):
    viz.runs("guest.wrong")(lambda interpreter, op, x: handler(x))
    with pytest.raises(viz.HloVizError, match=f"%y = guest.wrong at <text>:2:.*{said}"):
        viz.run(one_op("guest.wrong"), np.array([1, 2], np.int32))


def test_an_ops_own_facts_go_before_its_dialects():
    def is_erased(name):
        return len(viz.trace(one_op(name, "%x"), viz.passes.remove_dead_ops())) == 1

    assert not is_erased("visitor.square")
    viz.define_op("visitor.print", effects="outside")
    viz.define_op("visitor.*", effects="none")
    assert is_erased("visitor.square") and not is_erased("visitor.print")


@pytest.mark.parametrize(
    ("label", "lines"),
    [
        (lambda op: "one\ntwo", ["one", "two"]),
        (lambda op: [1, "x" * 40], ["1", "x" * 33 + "…"]),
        (lambda op: op.attributes["size"], ["its label failed: KeyError", "'size'"]),
    ],
)
def test_a_label(label, lines):
    viz.define_op("guest.labelled", label=label)
    assert attribute_lines(named(one_op("guest.labelled"), "guest.labelled")) == lines


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: viz.runs(twice), "name the ops"),
        (lambda: viz.define_op(effects="none"), "name the ops"),
        (lambda: viz.define_op("guest.x", pure=True), "no fact 'pure': there are effects"),
        (lambda: viz.define_op("guest.x", effects=False), "'none', 'unknown' or 'outside'"),
        (lambda: viz.define_op("guest.x", label="x"), "a function of the op"),
        (lambda: viz.define_op("guest.x", regions="body"), "a list of names"),
        (lambda: viz.define_op("guest.x", terminator="yes"), "True or False"),
    ],
)
def test_a_wrong_definition_is_refused(call, said):
    with pytest.raises(viz.HloVizError, match=said):
        call()
