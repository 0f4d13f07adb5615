"""The law: an exported file holds nothing that its author did not see or ask for."""

import importlib.util
import json
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.exporting.figure import Figure
from hlo_viz.exporting.privacy import without_folders
from tests.support.exports import unpacked

FOLDER, TOKEN, HELPER = "take over", "sk0not0for0you", "helper0of0mine"
STATEMENTS = (
    "x = x * 1 + 0",
    "x = jnp.sort(x)",
    "x = lax.switch(jnp.argmax(x), [jnp.abs, jnp.negative, lambda v: v + 0], x)",
    "x = jnp.maximum(x, x[::-1])",
    "x = twice(x) - x",
    "x = jnp.einsum('i,ij->j', x, jnp.eye(4))",
)


def planted(folder, seed):
    """A random model. Secrets stand between its lines, in its folder's name, and where it is traced."""
    chance = random.Random(seed)
    numbers = chance.sample(range(70_000, 99_999), 4)
    body = [STATEMENTS[seed % 2 + 1], *chance.choices(STATEMENTS, k=3)]
    (folder / FOLDER).mkdir()
    path = folder / FOLDER / "model.py"
    path.write_text(
        "import jax.numpy as jnp, numpy as np\nfrom jax import lax\n"
        f"def twice(x):\n    key = '{TOKEN}'\n    return x * 2\n"
        "def model(x):\n" + "".join(f"    {line}\n    # {TOKEN}\n" for line in body) + "    return x + 1\n"
        f"def traced(tracer):\n    return tracer(model, np.float32({numbers}))\n"
    )
    spec = importlib.util.spec_from_file_location("model", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return SimpleNamespace(traced=module.traced, path=path, numbers=list(map(str, numbers)))


def exported(subject, folder, name="out.html", **options):
    return "".join(map(unpacked, viz.export(subject, folder / name, **options)))


def found(secrets, text):
    """A number may be part of a longer one, such as a fold's id, by chance."""
    patterns = {each: rf"{each}(?<![\d.]{each})(?!\d)" if each.isdigit() else each for each in secrets}
    return [secret for secret, pattern in patterns.items() if re.search(pattern, text)]


@pytest.fixture
def painted(monkeypatch):
    """The markup of all that goes into a PNG, a PDF, a film or a notebook's picture."""
    drawn, start = [], Figure.__init__

    def note(self, width, height, markup, *more, **options):
        drawn.append(markup)
        start(self, width, height, markup, *more, **options)

    monkeypatch.setattr(Figure, "__init__", note)
    return drawn


@pytest.mark.parametrize("seed", range(2))
def test_no_file_holds_a_planted_secret(tmp_path, painted, seed):
    model = planted(tmp_path, seed)
    secrets = [FOLDER, tmp_path.name, TOKEN, *model.numbers]
    lowering, compiled = viz.trace(model.traced(viz.from_jax)), model.traced(viz.trace_xla)
    widget = viz.show(lowering)
    widget._answer("frame", None, {"viewpoint": {"step": 0, "input": 0}})  # Its caches now hold the arrays.
    texts = [exported(each, tmp_path) for each in (lowering, compiled[-1], compiled.result, widget)]
    assert all("model.py" in text for text in texts) and "made up" in texts[0]
    for mode in "compare", "morph", "text", "picture", "code":
        texts.append(exported(lowering, tmp_path, "out.svg", mode=mode))
    texts.append(exported(widget, tmp_path, "out.svg", mode="picture", slides=True))
    texts.append(exported(compiled.module, tmp_path, "out.dot"))
    viz.export(lowering[0], tmp_path / "out.pdf", mode="picture")
    texts += json.dumps(widget.get_state()), repr(widget._repr_mimebundle_()[0]["text/plain"]), *painted
    assert found(secrets, "".join(texts)) == []


def test_what_is_asked_for_or_on_screen_is_there(tmp_path):
    model = planted(tmp_path, 0)
    trace, largest = viz.trace(model.traced(viz.from_jax)), max(model.numbers)
    step = next(step for step in trace if step.rule.picture == "sort")
    secrets = [FOLDER, TOKEN, largest]
    assert "sort" in json.dumps(json.loads(exported(step, tmp_path))["excerpts"])
    assert found([FOLDER, TOKEN], exported(step, tmp_path, source=True)) == [TOKEN]
    assert found(secrets, exported(step, tmp_path, values=True)) == [largest]
    widget = viz.show(step, mode="picture")
    assert found(secrets, exported(widget, tmp_path, "out.svg")) == [largest]
    assert found(secrets, exported(widget, tmp_path, "out.svg", values=False)) == []
    widget.mode, widget._shown = "compare", {"values": True}
    assert "Input, yours" in exported(widget, tmp_path, "out.svg")
    widget._shown = {"values": True, "input": 2}
    page = json.loads(exported(widget, tmp_path, steps=[step.index]))
    assert page["inputs"][page["traits"]["_shown"]["input"]] == widget._server.inputs()[2]
    assert found(model.numbers, json.dumps(page)) == []


@pytest.mark.parametrize(("boxes", "count"), [({}, 0), ({"source": True}, 1), ({"values": True}, 1)])
def test_the_download_menu_has_the_same_choices(tmp_path, boxes, count):
    model = planted(tmp_path, 0)
    widget = viz.show(model.traced(viz.from_jax))
    look = {"theme": "light", "scale": 1, "transparent": False}
    widget._answer("start_download", None, {"format": "html", "steps": None, **look, **boxes})
    while "content" not in (answer := widget._answer("await_download", None, {})):
        pass
    (tmp_path / "got.html").write_bytes(answer["content"])
    assert len(found([TOKEN, "yours"], unpacked(tmp_path / "got.html"))) == count


def test_a_verdict_cites_one_element_of_the_users_arrays(tmp_path):
    @viz.pattern("stablehlo.negate")
    def drop_negate(op, b):
        return op.operands[0]

    salaries = np.float32([73520, 91238, 64872])
    module = viz.from_jax(lambda x: -x, salaries)
    for subject in viz.trace(module, drop_negate), viz.show(viz.trace(module, drop_negate), salaries):
        for text in exported(subject, tmp_path), exported(subject, tmp_path, "out.svg", mode="compare"):
            assert "different" in text and len(found(["73520", "91238", "64872"], text)) <= 1


def test_no_file_that_foreign_ir_names_is_read(tmp_path, painted):
    model = planted(tmp_path, 0)
    model.traced(viz.from_jax)  # That this process traced those lines for another program changes nothing.
    places = (f'callsite("f"("{model.path}":{n // 20 + 4}:1) at "g"("a.py":1:1))' for n in range(200))
    ops = "".join(f"%v{n + 1} = math.exp %v{n} : f32 loc({place})\n" for n, place in enumerate(places))
    module = viz.parse(f"func.func @main(%v0: f32) -> f32 {{\n{ops}return %v200 : f32 }}")
    widget = viz.show(module)
    widget._repr_mimebundle_()
    texts = exported(module, tmp_path), exported(module, tmp_path, "out.svg"), json.dumps(widget.get_state())
    assert found([FOLDER, TOKEN, "jnp", "def model"], "".join([*texts, *painted])) == []
    assert TOKEN in exported(module, tmp_path, source=True)


def test_the_users_own_pattern_is_their_python(tmp_path):
    def helper0of0mine(op):
        return op.operands[0]

    @viz.pattern("stablehlo.abs")
    def drop_abs(op, b):
        return helper0of0mine(op)

    trace = viz.trace(viz.from_jax(abs, np.ones(2, "f")), drop_abs)
    page = exported(trace, tmp_path)
    assert HELPER not in page and json.loads(page)["sources"] == {}
    assert HELPER in exported(trace, tmp_path, source=True)
    assert json.loads(exported(viz.trace(viz.example("einsum")), tmp_path))["sources"]


def test_an_error_names_no_folder(tmp_path, painted):
    @viz.pattern("stablehlo.einsum")
    def reads_a_file(op, b):
        (tmp_path / FOLDER / "table.json").read_text()

    trace = viz.trace(viz.example("einsum"), reads_a_file)
    widget = viz.show(trace)
    widget._repr_mimebundle_()
    texts = exported(trace, tmp_path), exported(trace, tmp_path, "out.svg"), json.dumps(widget.get_state())
    assert all("table.json" in text for text in texts)
    assert "read_text" not in "".join([*texts[:2], *painted])
    assert found([FOLDER, tmp_path.name], "".join([*texts, *painted])) == []


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("/home/me/My Work/a.mlir:3:1: bad", "a.mlir:3:1: bad"),
        (r"can't read C:\Users\me\dump\a.txt: no", "can't read a.txt: no"),
        ("dumps/run.2/module_0001.jit_f.txt ends early", "module_0001.jit_f.txt ends early"),
        ("see '~/x/a.py' and ../y/b.py", "see 'a.py' and b.py"),
        ("no '/home/me/R&D (Bob's), old/data' here", "no 'data' here"),
        ("jit(f)/layer.0/tanh", None),
        ("a / b.sum(1) / c.T", None),
        ('<g><path d="M0 0"/></g>', None),
    ],
)
def test_folders_are_cut_and_nothing_else(text, left):
    assert without_folders({"explanation": text}) == {"explanation": left or text}


@pytest.mark.parametrize(
    "path", ["/home/takeover/w.bin", r"C:\\Users\\takeover\\w.bin", f"/a/{'takeover' * 9}/w.bin"]
)
def test_an_attribute_names_no_folder(tmp_path, path):
    text = 'func.func @main(%x: f32) -> f32 {{\n%a = "my.op"(%x) {} : (f32) -> f32\nreturn %a : f32 }}'
    trace = viz.compare(viz.parse(text.format("")), viz.parse(text.format(f'{{file = "{path}"}}')))
    texts = [exported(trace, tmp_path, name) for name in ("out.html", "out.dot")]
    texts += (
        exported(trace, tmp_path, "out.svg", mode=mode) for mode in ("compare", "morph", "text", "code")
    )
    assert [re.findall(".{0,60}takeo.{0,30}", text)[:3] for text in texts] == [[]] * len(texts)


def test_a_scope_is_no_path():
    details = {"rows": [["scope", "/model/layer.0/conv.1"], ["scope", "block/attn.q"]]}
    assert without_folders(details) == details


def test_an_option_that_is_not_a_truth_value_is_refused(tmp_path):
    with pytest.raises(viz.HloVizError, match="values is True or False"):
        viz.export(viz.example("case"), tmp_path / "a.html", values="no")
