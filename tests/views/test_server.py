import itertools
import json
import xml.etree.ElementTree as xml

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.trace_scenes import as_trace
from hlo_viz.views import checks, inspection
from hlo_viz.views.server import TraceServer
from tests.course.lessons import FOLDER
from tests.support.chains import einsum_chain
from tests.support.transformer import transformer_gradient


@pytest.fixture(scope="module")
def chain():
    return TraceServer(viz.trace(einsum_chain(600)))


def drawn(frame):
    return frame["panes"][-1]["markup"]


def lines_of(listing):
    return [(line["sign"], "".join(text for _, text in line["tokens"])) for line in listing["lines"]]


@pytest.mark.parametrize("name", viz.examples())
def test_answers_are_strict_json(name):
    server = TraceServer(viz.trace(viz.example(name)))
    for step in range(len(server.trace)):
        answers = [
            server.frame({"step": step, "input": 0}),
            server.morph({"step": step}),
            server.text(step),
            server.frame({"step": step})["hasPicture"] and server.picture(step),
        ]
        assert json.dumps(answers, allow_nan=False)
        assert "No values" not in answers[0]["notice"]


def test_the_opening_of_a_long_trace_is_small(chain):
    opening = chain.opening({"step": 300})
    assert len(json.dumps(opening)) < 100_000
    assert 300 in [row["step"] for row in opening["rows"]["rows"]]
    assert "of 602 ops" in opening["frame"]["notice"]


def test_the_step_list_is_filtered(chain):
    assert [row["step"] for row in chain.rows("%V599 ")["rows"]] == [598]


def test_search_finds_a_folded_op_and_unfolding_draws_it(chain):
    op = chain.search("%v400")["hits"][0]["op"]
    assert f'data-op="{op}"' not in drawn(chain.frame({"step": 0}))
    folds = chain.unfold({"step": 0}, "op", op)
    assert f'data-op="{op}"' in drawn(chain.frame({"step": 0, "folds": folds}))


def test_details_lead_to_the_step_that_made_an_op(chain):
    made = chain.trace[2].created[0]
    details = chain.details(5, "op", made.id)
    assert "Made in step 3" in details["history"]
    assert "from %v3 = stablehlo.einsum" in details["history"]
    assert details["links"] == [{"label": "Go to step 3", "step": 2, "op": made.id}]
    assert chain.details(0, "op", made.id) is None


def test_a_call_leads_to_its_function():
    server = TraceServer(viz.trace(viz.from_jax(lambda x: jnp.sort(x), jnp.ones(3))))
    call = server.search("func.call")["hits"][0]["op"]
    assert [link["label"] for link in server.details(0, "op", call)["links"]] == ["Open @sort"]


def test_a_large_program_lists_only_the_rewritten_op(chain):
    (removed, old), (added, new) = lines_of(chain.text(7))
    assert (removed, added) == ("-", "+")
    assert "%v8 = stablehlo.einsum" in old
    assert "dot_general" in new


def test_lines_that_only_move_into_a_region_are_unchanged():
    lines = lines_of(TraceServer(viz.trace(viz.example("case"))).text(0))
    assert [sign for sign, text in lines if "stablehlo.cosine" in text] == [" "]


def test_a_run_shows_the_users_values_and_the_path_taken():
    server = TraceServer(viz.trace(viz.example("case")), (np.int32(2), np.float32(3)))
    markup = drawn(server.frame({"step": 0, "input": 0}))
    assert ">= 9<" in markup
    assert 'class="op idle"' in markup


def checked_patiently(server):
    while not (verdicts := server.check(0, patient=True)["verdicts"]):
        pass
    return verdicts


def test_a_slow_step_pauses_the_checking_and_has_no_verdict(monkeypatch):
    monkeypatch.setattr(checks, "UNASKED_SECONDS", 0)
    server = TraceServer(viz.trace(viz.example("sort")))
    assert server.check(0) == {"verdicts": [], "paused": True}
    assert checked_patiently(server)[0]["status"] == "same"


def test_a_slow_program_has_no_inputs_to_show_until_it_is_checked_patiently(monkeypatch):
    monkeypatch.setattr(checks, "UNASKED_SECONDS", 0)
    server = TraceServer(viz.trace(viz.example("sort")))
    assert server.inputs() == []
    checked_patiently(server)
    assert len(server.inputs()) == 8


def test_a_run_shows_the_values_of_a_program_that_takes_a_tuple():
    module = viz.parse("""func.func @main(%pair: tuple<tensor<i32>, tensor<i32>>) -> tensor<i32> {
      %second = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<i32>, tensor<i32>>) -> tensor<i32>
      return %second : tensor<i32>
    }""")
    server = TraceServer(viz.trace(module), [(np.int32(4), np.int32(7))])
    assert ">= 7<" in drawn(server.frame({"step": 0, "input": 0}))


@pytest.mark.parametrize("name", ["case", "while", "unroll"])
def test_values_move_nothing_and_cover_no_other_value(name):
    server = TraceServer(viz.trace(viz.example(name)))
    plain, valued = (server.panes({"step": 0, "input": input})[0]["After"].scene for input in (None, 0))
    assert all(valued.boxes[key].rect == box.rect for key, box in plain.boxes.items())
    labels = [box.rect for box in valued.boxes.values() if box.kind == "chip"]
    assert labels
    for a, b in itertools.combinations(labels, 2):
        assert a.x + a.width <= b.x or b.x + b.width <= a.x or abs(a.y - b.y) >= a.height


def test_the_arrays_given_to_from_jax_come_first_and_others_are_called_made_up():
    def inputs(argument):
        return TraceServer(viz.trace(viz.from_jax(jnp.sort, argument))).inputs()

    given, *others = inputs(jnp.array([7, 3]))
    assert given == "yours: [7, 3]"
    for label in others + inputs(jax.ShapeDtypeStruct((2,), "int32")):
        assert label.startswith("made up: ")


def test_source_and_text_are_highlighted_and_whole():
    server = TraceServer(viz.trace(viz.example("case")))
    pattern, *helpers = server.source(0)
    assert "".join(text for _, text in pattern["tokens"]).strip() == server.trace[0].source.strip()
    assert ("matched", "def") in pattern["tokens"]
    assert [helper["name"] for helper in helpers] == list(server.trace[0].rule.helpers)
    assert any(("matched", "scf.if") in line["tokens"] for line in server.text(0)["lines"])


def test_search_covers_the_whole_trace_a_page_at_a_time(chain):
    first, second = chain.search("dot_general"), chain.search("dot_general", start=50)
    assert (first["total"], len(first["hits"]), second["hits"][0]["made"]) == (600, 50, 51)
    assert chain.search("%v120")["hits"][0]["erased"] == 120
    assert 119 in [row["step"] for row in chain.rows("120")["rows"]]


def test_the_text_of_a_large_pass_stands_at_the_change_and_leads_on():
    server = TraceServer(viz.trace(transformer_gradient(5), viz.passes.mlir("cse")))
    last = len(server.trace[0].changes) - 1
    listing = server.text(0, last)
    assert listing["lines"][listing["centre"]]["op"] in {op.id for op in server.trace[0].changes[last].erased}
    gap = next(line for line in listing["lines"] if line["sign"] == "…")
    assert server.text(0, last, around=gap["leadsTo"])["lines"] != listing["lines"]


def test_cost_colours_the_graph_without_moving_it_and_a_step_tells_its_own():
    server = TraceServer(viz.trace(viz.example("einsum")))
    plain, coloured = (server.panes({"step": 0, "colouring": by})[0]["After"].scene for by in (None, "flops"))
    assert all(coloured.boxes[key].rect == box.rect for key, box in plain.boxes.items())
    assert max(coloured.boxes.values(), key=lambda box: box.tint).ops[0].short_name == "dot_general"
    flops = viz.cost(server.trace.result).flops
    assert f"→ {flops} FLOP" in server.frame({"step": 0})["cost"]


def test_an_op_leads_to_its_python_and_a_line_to_its_boxes():
    def model(x):
        y = jnp.tanh(x)
        return y * y

    server = TraceServer(as_trace(viz.from_jax(model, jnp.ones(2))))
    excerpt = server.excerpt(0, server.search("tanh")["hits"][0]["op"])
    (line,) = [line for line in excerpt["lines"] if line["number"] == excerpt["line"]]
    assert "".join(text for _, text in line["tokens"]).strip() == "y = jnp.tanh(x)"
    boxes = xml.fromstring(f"<g>{drawn(server.frame({'step': 0}))}</g>")
    lit = ["".join(box.itertext()) for box in boxes if line["key"] in box.get("data-lines", "").split()]
    assert len(lit) == 1 and "tanh" in lit[0]


def test_a_location_that_names_another_kind_of_file_is_not_read(tmp_path):
    (tmp_path / "secret.txt").write_text("a secret")
    assert inspection.excerpt(str(tmp_path / "secret.txt"), 1) is None


def test_search_tells_ops_apart_and_finds_a_scope_through_its_transforms():
    def loss(w, x):
        for layer in range(3):
            with jax.named_scope(f"layer{layer}"), jax.named_scope("attn"):
                x = jnp.tanh(x @ w)
        return x.sum()

    server = TraceServer(as_trace(viz.from_jax(jax.grad(loss), jnp.ones((4, 4)), jnp.ones((2, 4)))))
    notes = [hit["note"] for hit in server.search("dot_general layer2/attn")["hits"]]
    assert len(set(notes)) == len(notes) == 3
    assert sum("(backward)" in note for note in notes) == 2
    assert all(" f32 · " in note and "test_server.py:" in note for note in notes)


def test_each_changed_op_leads_to_its_change():
    server = TraceServer(viz.trace(transformer_gradient(1), viz.passes.mlir("cse")))
    for number, change in enumerate(server.trace[0].changes):
        assert {server.change_of(0, op.id) for op in change.erased} == {number}
    assert server.change_of(0, server.trace.graph.root.id) is None


def test_a_step_opens_on_its_largest_change_until_another_is_found_guilty():
    def old(x, y):
        return abs(x.T.reshape(6).reshape(2, 3).T), jnp.exp(jnp.sin(y))

    def new(x, y):
        return abs(x), jnp.exp(jnp.cos(y))

    server = TraceServer(viz.compare(*(viz.from_jax(f, jnp.ones((3, 2)), jnp.ones(2)) for f in (old, new))))
    assert "reshape" in server.frame({"step": 0})["summary"]
    while not (checked := server.check(0, patient=True))["verdicts"]:
        pass
    frame = server.frame({"step": 0})
    assert "cos" in frame["formula"] and checked["guilty"] == {0: frame["change"]}
    assert server.frame({"step": 0, "change": 0})["change"] == 0


def test_values_lead_to_the_op_that_made_the_first_nan():
    module = viz.from_jax(lambda x: jnp.tanh(jnp.log(x - 2) + 1), jnp.float32([1, 3]))
    server = TraceServer(as_trace(module))
    assert "firstNan" not in server.frame({"step": 0})
    link = server.frame({"step": 0, "input": 0})["firstNan"]
    assert "stablehlo.log, test_server.py:" in link["label"]
    assert server.details(0, "op", link["op"])["title"].endswith("stablehlo.log")


def test_a_fusion_moves_the_bytes_of_its_ops():
    result = viz.trace_xla(lambda x: jnp.tanh(x * 2 + 1), jnp.ones(1024)).result
    scene = TraceServer(as_trace(result)).panes({"step": 0, "colouring": "bytes"})[0][""].scene
    assert [box.ops[0].short_name for box in scene.boxes.values() if box.tint] == ["fusion"]


def test_a_cost_is_not_compared_with_one_that_leaves_more_out():
    def repeated(x, count):
        return jax.lax.fori_loop(0, count, lambda _, y: y * y, x)

    modules = (viz.from_jax(f, jnp.ones(8), 3) for f in (lambda x, count: x * x * count, repeated))
    frame = TraceServer(viz.compare(*modules)).frame({"step": 0})
    assert "→" not in frame["cost"] and "before; the other side is not known" in frame["cost"]
    assert "trip count" in frame["unknownCost"]


def test_costs_that_leave_out_different_loops_are_not_compared():
    server = TraceServer(viz.load_trace(FOLDER / "recordings" / "matmul.log"))
    step = next(step for step in server.trace if step.title == "convert-scf-to-cf")
    assert viz.cost(step.before).flops != viz.cost(step.after).flops
    assert server.frame({"step": step.index})["cost"] == ""
