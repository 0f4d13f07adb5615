import linecache
from textwrap import dedent

import pytest

import hlo_viz as viz

PROGRAM = """func.func @main(%x: i32) -> i32 {
  %a = arith.addi %x, %x : i32
  %m = arith.muli %a, %x : i32
  return %m : i32
}"""


def test_roles_are_in_program_order_after_the_ops_that_were_only_looked_at():
    @viz.pattern("arith.muli")
    def boxed(op, b):
        one = b.constant(1, "i32", role="part")
        with b.region() as body:
            b.role("outer", one)
            inner = b.op("arith.subi", [one, one], "i32")
            b.op("my.end", [inner], role="part")
        b.role("inner", inner)
        for each in (*op.operands, op, one):
            b.role("part", each)
        return b.op("my.box", [], "i32", regions=[body], role="part", named="box", attributes={"role": 1})

    (step,) = viz.trace(viz.parse(PROGRAM), boxed)
    roles = {role: [op.short_name for op in ops] for role, ops in step.roles.items()}
    assert roles == {
        "part": ["addi", "muli", "constant", "box", "end"],
        "outer": ["constant"],
        "inner": ["subi"],
    }
    assert [op.result.name for op in step.edit.ops] == ["part", "box"] and step.edit.ops[1].attr("role") == 1


def test_a_picture_is_kept_as_it_was_given():
    for picture in (None, "sort", print):
        assert viz.pattern("my.op", picture=picture)(print).using(end="").picture is picture
    with pytest.raises(viz.HloVizError, match="picture is a name"):
        viz.pattern("my.op", picture=3)


def test_without_verify_a_broken_step_is_left_to_the_checker():
    def wrong(op, b):
        return b.op("arith.addf", op.operands, "i32")

    verified, trusted = (
        viz.trace(viz.parse(PROGRAM), viz.pattern("arith.muli", verify=verify)(wrong))
        for verify in (True, False)
    )
    assert "verifier" in str(verified.error) and trusted.error is None
    assert viz.check(trusted).verdicts[0].status == "invalid"


def countdown(n):
    return n and countdown(n - 1) + last()


def last():
    return dedent("")


def result():
    """Only shares its name with an attribute that the pattern reads."""


def test_helpers_are_the_functions_of_ones_own_that_are_called_directly_or_not():
    def local():
        return [countdown(n) for n in range(3)]

    rule = viz.pattern("my.op")(lambda op, b: (local(), op.result, viz.parse))
    assert list(rule.helpers) == ["local", "countdown", "last"]
    assert rule.helpers["last"] == 'def last():\n    return dedent("")\n'
    assert viz.pattern("my.op")(print).helpers == {}


def test_helpers_in_cells(monkeypatch):
    """As IPython runs a cell: its text is only in `linecache`."""
    cell = "def far(): pass\nclass Near:\n    def go(self): far()\ndef rule(op, b): Near().go()\n"
    monkeypatch.setitem(linecache.cache, "<cell>", (len(cell), None, cell.splitlines(True), "<cell>"))
    names = {"__name__": "notebook"}
    exec(compile(cell, "<cell>", "exec"), names)
    assert viz.pattern("my.op")(names["rule"]).helpers == {
        "Near.go": "def go(self): far()\n",
        "far": "def far(): pass\n",
    }
