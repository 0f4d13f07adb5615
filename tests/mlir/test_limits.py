import re
import subprocess
import sys

import pytest

import hlo_viz as viz
from hlo_viz.errors import LimitError
from hlo_viz.mlir.reading.limits import MAX_INPUT_BYTES


def regions(depth, innermost=""):
    """Ops whose regions, with the module's own, nest `depth` deep."""
    return '"a.b"() ({\n' * (depth - 1) + innermost + "}) : () -> ()\n" * (depth - 1)


def attribute(opener, closer, depth, core=""):
    return f'"a.b"() {{x = {opener * depth}{core}{closer * depth}}} : () -> ()'


@pytest.mark.parametrize(
    "text",
    [
        regions(129),
        regions(50_000),
        attribute("[", "]", 129),
        attribute("[", "", 200_000),
        attribute("{a = ", "}", 100_000, "1"),
        attribute("tuple<", ">", 100_000),
        attribute("(", ") -> ()", 100_000),
        "HloModule m\nENTRY e { p = " + "(" * 100_000,
    ],
    ids=range(8),
)
def test_nesting_past_the_limit(text):
    with pytest.raises(LimitError, match="limit of 128"):
        viz.parse(text)


def test_the_place_of_the_bracket_is_given():
    with pytest.raises(LimitError, match="<text>:2:142: "):
        viz.parse("\n" + attribute("[", "]", 500))


def test_brackets_in_strings_and_comments_do_not_count():
    module = viz.parse(f'// {"{" * 999}\n"a.b"() {{x = "{"[" * 999}"}} : () -> ()')
    assert list(module.walk())[1].attr("x") == "[" * 999


def test_an_attribute_at_the_limit_has_a_value():
    value = list(viz.parse(attribute("[", "]", 128, "7")).walk())[1].attr("x")
    for _ in range(128):
        (value,) = value
    assert value == 7


@pytest.mark.parametrize(
    ("body", "count"), [("[#a{0}]", 50_000), ("[#a{0}, #a{0}]", 60)], ids=["deep", "vast"]
)
def test_aliases_that_stand_for_too_much(body, count):
    aliases = "".join(f"#a{n + 1} = {body.format(n)}\n" for n in range(count))
    with pytest.raises(LimitError, match=r"alias .* limit"):
        viz.parse(f'#a0 = 1\n{aliases}"a.b"() {{x = #a{count}}} : () -> ()')


def test_an_alias_that_is_used_too_often():
    with pytest.raises(LimitError, match=r"aliases pass the limit of 256 MB"):
        viz.parse(f'#big = "{"x" * 100_000}"\n' + '"a.b"() {x = #big} : () -> ()\n' * 3000)


UNDER_A_CAP = """
import resource
import hlo_viz as viz

def said(work):
    try:
        return work()
    except viz.HloVizError as error:
        return error

def trace(text, *passes):
    return viz.trace(viz.parse(text), *passes)

viz.example("case")
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
vector = "vector<1000000x1000000xf32>"
add = f"func.func @f(%a: {vector}) {{ %b = arith.addf %a, %a : {vector} return }}"
branches = ", ".join(["{ stablehlo.return }"] * 5000)
case = f'func.func @f(%i: tensor<i32>) {{ "stablehlo.case"(%i) ({branches}) : (tensor<i32>) -> () return }}'
doubling = viz.pattern("a.b")(lambda op, b: [b.op("a.b", [], n=op.id + n) for n in range(2)][0])
for work in (
    lambda: viz.parse(" " * 257_000_000),
    lambda: viz.parse('"a.b"() ({' * 1_000_000),
    lambda: trace(add).error,
    lambda: trace(case).declined[0].reason,
    lambda: trace('func.func @f() { "a.b"() : () -> () return }', doubling).error,
):
    print(repr(str(said(work))))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is a Linux resource limit")
def test_the_limits_hold_under_a_memory_cap():
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    limits = [re.search(r"limit of ([\d,]*\d)", line)[1] for line in done.stdout.splitlines()]
    assert limits == ["256", "128", "4,096", "128", "500"]


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "big.mlir").open("wb") as file:
        file.truncate(MAX_INPUT_BYTES + 1)
    with pytest.raises(LimitError, match="limit of 256 MB"):
        viz.load(tmp_path / "big.mlir")


def test_nesting_at_the_limit_parses_traces_and_prints():
    @viz.pattern("a.old")
    def renew(op, b):
        return b.op("a.new", [], op.result.type)

    @viz.pattern("a.outermost")
    def copy(op, b):
        with b.region() as body:
            b.clone_region(op.regions[0], [])
        b.op("a.copied", [], regions=[body])

    core = '"a.use"(%0) : (i1) -> ()\n%0 = "a.old"() : () -> i1\n"a.use"(%0) : (i1) -> ()\n'
    trace = viz.trace(viz.parse(regions(128, core)), renew, viz.passes.mlir("cse"))
    assert str(trace.result) == str(viz.parse(regions(128, core.replace("old", "new"))))
    assert "a.old" in str(trace[0].before)
    wrapped = f'"a.outermost"() ({{ {regions(127)} "a.end"() : () -> () }}) : () -> ()'
    assert str(viz.trace(viz.parse(wrapped), copy).result).count('"a.b"') == 126
