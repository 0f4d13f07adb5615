from xml.etree import ElementTree

import jax.numpy as jnp
import numpy as np

import hlo_viz as viz
from hlo_viz.checking import Counterexample, Report, Verdict
from hlo_viz.checking.counterexamples import condition
from hlo_viz.passes.dead_ops import erase_dead_op
from tests.support.one_op import one_op
from tests.support.wrong_patterns import swap

SAME, UNCHECKED = (
    Verdict("same", "same on 8 inputs"),
    Verdict("unchecked", "unchecked", "no input reached it"),
)


def wrong_report(x, y, name="main"):
    program = one_op("stablehlo.subtract", [x, y], [x]).replace("@main", f'@"{name}"')
    return viz.check(viz.trace(viz.parse(program), swap("subtract", "add")), x, y)


def test_text():
    assert str(wrong_report(np.int32([5, 6]), np.int32([0, 1]))).splitlines() == [
        "1 step: 1 different. The first to go wrong is step 1.",
        "1  subtract to add: different on your arrays, at result 0, index [1]",
        "     a0 - a1 → a0 + a1, at <text>:2",
        "     @main differs at result 0, index [1]: 5 before, 7 after",
        "     a0      2xi32  [5, 6]",
        "     a1      2xi32  [0, 1]",
        "     before  2xi32  [5, 5]",
        "     after   2xi32  [5, 7]",
    ]


def test_like_steps_share_a_line():
    report = viz.check(viz.trace(viz.example("case")))
    assert repr(report).splitlines()[0] == "3 steps: 3 same."
    assert str(Report((SAME, SAME, UNCHECKED), ("A", "A", "B"))).splitlines() == [
        "3 steps: 2 same, 1 unchecked.",
        "1-2  A: same on 8 inputs",
        "  3  B: unchecked",
        "       no input reached it",
    ]


def test_only_same_is_ok():
    assert Report((SAME,), ("A",)).ok and not Report((SAME, UNCHECKED), ("A", "B"))
    assert str(Report((), ())) == "No steps to check."


def test_a_long_report_keeps_what_went_wrong():
    wrong = Verdict("invalid", "invalid", "the needle")
    report = Report((*[SAME] * 999, wrong), tuple(map(str, range(1000))))
    assert "the needle" in str(report) and "the needle" in report._repr_html_()
    assert len(str(report).splitlines()) <= 40 and str(report).endswith("are in report.verdicts.")


def test_large_arrays_are_abridged_but_kept():
    x = np.ones((300, 300), np.float32)
    report = wrong_report(x, x)
    assert len(str(report)) < 2000 and report.verdicts[0].counterexample.after[0].shape == x.shape


def test_the_programs_text_stays_text_in_html():
    name = "<script>a & b</script>"
    html = wrong_report(np.int32([5]), np.int32([1]), name)._repr_html_()
    root = ElementTree.fromstring(html)
    assert root.find(".//script") is None and f"@{name} differs" in root.find(".//pre").text


def test_a_tiny_number_is_not_shown_as_zero():
    tiny, zero = np.float32([1e-12, 1]), np.float32([0, 1])
    assert "1e-12" in str(Counterexample("f", (), (tiny,), (zero,), 0, (0,), "result 0")).splitlines()[1]


def test_a_report_on_a_pytree_is_short_and_names_paths():
    params = {f"w{n}": np.ones((16, 16), np.float32) for n in range(60)}

    def shifted(params, shift):
        bump = jnp.pad(jnp.float32([[shift]]), [(5, 10), (9, 6)])
        return {name: w + bump if name >= "w3" else w for name, w in params.items()}

    programs = [viz.from_jax(lambda p, shift=shift: shifted(p, shift), params) for shift in (1, 7, 8, 9, 10)]
    lines = str(viz.check(viz.compare(*programs))).splitlines()
    assert len(lines) <= 40 and "at result['w3'], index [5, 9]" in lines[1]
    assert any("p['w3']" in line for line in lines)
    assert any(line.endswith("at [5, 6:13]: [1.0, 1.0, 1.0, 8.0, 1.0, 1.0, 1.0]") for line in lines)


def test_a_step_or_a_slice_is_checked_under_its_own_number():
    trace = viz.trace(viz.example("unroll_1d"), viz.passes.buggy.unroll_vectors(tile=(4,)))
    whole = [str(verdict) for verdict in viz.check(trace).verdicts]
    assert [str(verdict) for verdict in viz.check(trace[1:3]).verdicts] == whole[1:3]
    assert viz.check(trace[2]).summary == "1 step: 1 different. The first to go wrong is step 3."
    assert viz.check(trace[:0]).verdicts == ()


def test_a_column_shows_its_neighbours_and_a_numbered_argument_its_sign():
    text = """func.func @main(%0: tensor<40x1xi32>) -> tensor<40x1xi32> {
      %r = stablehlo.OP %0 : tensor<40x1xi32>
      return %r : tensor<40x1xi32> }"""
    trace = viz.compare(*(viz.parse(text.replace("OP", name)) for name in ("negate", "abs")))
    x = np.arange(-19, 21, dtype=np.int32).reshape(40, 1)
    rows = str(viz.check(trace, x).verdicts[0].counterexample).splitlines()
    assert rows[1].startswith("%0 ") and rows[1].endswith(
        "at [17:24, 0]: [-2, -1, 0, 1, 2, 3, 4]; the rest is not shown"
    )


@np.errstate(all="ignore")
def test_an_edge_names_the_element_if_its_place_matters():
    arguments = np.zeros(3, "f"), np.float32([0, 3e38, 0])
    assert condition("wy", arguments, is_elementwise=False) == "w = 0.0, y[1] = 3e+38"
    assert condition("wy", arguments, is_elementwise=True) == "w = 0.0, y = 3e+38"


def test_an_input_that_is_mostly_one_number_shows_all_its_others():
    x = np.zeros(40, np.float32)
    x[[0, 8, 39]] = 1, -0.0, 3e38
    rows = str(wrong_report(x, np.ones_like(x)))
    assert "0.0 but for [0] = 1.0, [8] = -0.0, [39] = 3e+38" in rows and "1.0 throughout" in rows


def test_a_proof_with_nothing_to_try_says_why():
    module = viz.parse("""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
      %unused = stablehlo.constant dense<1.0> : tensor<3xf32>
      return %x : tensor<3xf32> }""")
    (verdict,) = viz.check(viz.trace(module, erase_dead_op)).verdicts
    assert verdict.proved and verdict.summary == "same, proved: the change reaches no result"
