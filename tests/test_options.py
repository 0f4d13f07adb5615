import ast
import re
from pathlib import Path

import pytest

import hlo_viz as viz
from hlo_viz.options import advice, as_typed, in_python, offering


def test_an_option_is_named_as_its_reader_would_pass_it():
    def said():
        return advice("try {}", "no way", tile=(2, 4)), advice("raise {}", max_ops=...)

    with offering(tile="--tile {}", max_ops="--max-ops {}"):
        assert said() == ("try --tile 2x4", "raise --max-ops")
        assert offering()(said)() == ("no way", "")
    assert said() == ("try tile=(2, 4)", "raise max_ops=...")


def test_the_command_line_gets_its_own_names_and_no_advice_on_python():
    def said():
        return advice("pass {}", values=True), as_typed("scale"), in_python("use viz.load", "name it")

    with offering(values="--values", scale="--scale {}"):
        assert said() == ("pass --values", "--scale", "name it")
    assert said() == ("pass values=True", "scale", "use viz.load")


def test_a_reader_without_options_is_told_what_to_change():
    with offering(), pytest.raises(viz.HloVizError, match=r"limit of 1 steps[^=]*matches its own output$"):
        viz.trace(viz.example("unroll"), max_steps=1)


def test_no_message_writes_an_option_out_itself():
    keyword = re.compile(r"\b(max_\w+|entry|chunk|timeout|tile|scale|steps|seed)=(\.\.\.|N\b|range|,|\()")
    for path in Path(viz.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if not keyword.search(source):
            continue
        nodes = list(ast.walk(ast.parse(source)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [
            str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        ]
        # An exercise's hint quotes the call that the student writes.
        assert "course" in path.parts or not list(filter(keyword.search, texts)), path
