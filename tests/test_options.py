import ast
import re
from pathlib import Path

import pytest

import hlo_viz as viz
from hlo_viz.options import advice, offering


def test_an_option_is_named_as_its_reader_would_pass_it():
    def said():
        return advice("try {}", "no way", tile=(2, 4)), advice("raise {}", max_ops=...)

    with offering(tile="--tile {}", max_ops="--max-ops {}"):
        assert said() == ("try --tile 2x4", "raise --max-ops")
        assert offering()(said)() == ("no way", "")
    assert said() == ("try tile=(2, 4)", "raise max_ops=...")


def test_a_reader_without_options_is_told_what_to_change():
    with offering(), pytest.raises(viz.HloVizError, match=r"limit of 1 steps[^=]*matches its own output$"):
        viz.trace(viz.example("unroll"), max_steps=1)


def test_no_message_writes_an_option_out_itself():
    keyword = re.compile(r"\b(max_\w+|entry|chunk|timeout|tile|scale|steps|seed)=(\.\.\.|N\b|range|,|\()")
    for path in Path(viz.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [
            str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        ]
        # An exercise's hint quotes the call that the student writes.
        assert "course" in path.parts or not list(filter(keyword.search, texts)), path
