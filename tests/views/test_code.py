"""The code mode, the formula and a fusion's card."""

import ast

import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.trace_scenes import as_trace
from hlo_viz.views.server import TraceServer


def text_of(line):
    return "".join(text for _, text in line["tokens"])


def source_of(pane):
    return "\n".join(map(text_of, pane["listing"]["lines"]))


def depth_of(kind, node):
    below = max((depth_of(kind, each) for each in ast.iter_child_nodes(node)), default=0)
    return below + 1 if isinstance(node, kind) else below


def norm(x, gain):
    centred = x - x.mean(-1, keepdims=True)
    spread = jnp.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)
    return jnp.tanh(centred / spread * gain)


@pytest.fixture(scope="module")
def compiled():
    return TraceServer(viz.trace_xla(norm, np.ones((8, 16), "f"), np.ones(16, "f")))


@pytest.mark.parametrize(("example", "kind", "depth"), [("case", ast.If, 3), ("sort", ast.For, 2)])
def test_a_lowering_reads_as_nested_statements(example, kind, depth):
    _, after = TraceServer(viz.trace(viz.example(example))).code(-1)
    assert depth_of(kind, ast.parse(source_of(after))) == depth


@pytest.mark.parametrize("example", [*viz.examples(), None])
def test_every_change_has_a_formula_and_marks_its_own_lines(example, compiled):
    server = TraceServer(viz.trace(viz.example(example))) if example else compiled
    for step in server.trace:
        for number, change in enumerate(step.changes):
            assert server.frame({"step": step.index, "change": number})["formula"] == change.formula != ""
            panes = server.code(step.index, number)
            lines = [line for pane in panes for line in pane["listing"]["lines"]]
            assert any(line["marked"] for line in lines), (step, change)
            signs = [{line["sign"] for line in pane["listing"]["lines"]} for pane in panes]
            assert "+" not in signs[0] and "-" not in signs[1]


def test_a_token_knows_its_op():
    module = viz.from_jax(lambda x: jnp.tanh(jnp.exp(x)), jnp.ones(2))
    (pane,) = TraceServer(as_trace(module)).code(0)
    names = {op.id: op.short_name for op in module.walk()}
    line = pane["listing"]["lines"][-1]
    owners = {
        names.get(op): text for (_, text), op in zip(line["tokens"], line["ops"], strict=True) if "np" in text
    }
    assert "exp" in owners["exponential"] and "tanh" in owners["tanh"]


def test_a_fusions_card_has_its_code_and_each_of_its_lines(compiled):
    last = len(compiled.trace) - 1
    fusion = next(
        op
        for op in compiled.trace.result.walk()
        if op.regions and any(each.short_name == "tanh" for each in op.regions[0].block.ops)
    )
    card = compiled.details(last, "op", fusion.id)
    assert "tanh" in "".join(map(text_of, card["python"]))
    lines = {text_of(part): [link["label"] for link in part["ops"]] for part in card["parts"]}
    assert "tanh" in lines["return jnp.tanh(centred / spread * gain)"]
    assert "subtract" in lines["centred = x - x.mean(-1, keepdims=True)"]
    assert fusion.id in [hit["op"] for hit in compiled.search(fusion.attr("xla.name"))["hits"]]


def test_a_fusion_of_several_results_has_its_code_and_is_found_by_it():
    server = TraceServer(viz.trace_xla(lambda x: (x * x).argmin(1), np.ones((4, 3), "f")))
    (hit,) = server.search("mhlo.fusion argmin")["hits"]
    card = server.details(len(server.trace) - 1, "op", hit["op"])
    assert ".argmin(1)" in text_of(card["python"][-1])
    assert card["rows"][0][0] == "operand x"
