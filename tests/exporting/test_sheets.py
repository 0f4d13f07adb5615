import base64
import io
import re
import xml.etree.ElementTree as xml

import jax.numpy as jnp
import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

import hlo_viz as viz
from hlo_viz.draw.marks.theme import palette
from hlo_viz.exporting import fonts


@pytest.fixture(scope="module")
def case():
    return viz.trace(viz.example("case"))


@pytest.fixture(scope="module")
def unroll():
    return viz.trace(viz.example("unroll"))


@pytest.fixture(scope="module")
def two_changes():
    def twice(x):
        return [jnp.sin(x) + jnp.sin(x), jnp.cos(x) * jnp.cos(x)]

    return viz.trace(viz.from_jax(twice, jnp.ones(4)), viz.passes.mlir("cse"))[0]


def words(path):
    return " ".join("".join(each.itertext()) for each in xml.parse(path).findall(".//{*}text"))


def page_sizes(path):
    boxes = re.findall(rb"/MediaBox\s*\[([^\]]*)\]", path.read_bytes())
    return [tuple(round(float(side), 1) for side in box.split()[2:]) for box in boxes]


@pytest.mark.parametrize("width", ["3.3in", "8.382cm", "237.6pt", " 316.8PX", 316.8])
def test_a_column_is_as_wide_as_asked_and_has_no_word_under_6_pt(case, tmp_path, width):
    root = xml.parse(viz.export(case[0], tmp_path / "a.svg", width=width)[0]).getroot()
    assert float(root.get("width")) == 316.8 < float(root.get("height"))
    assert 12 * 316.8 / float(root.get("viewBox").split()[2]) >= 8


def test_a_pdf_and_a_png_know_their_real_width(case, tmp_path):
    assert page_sizes(viz.export(case[0], tmp_path / "a.pdf", width="3.3in")[0])[0][0] == 237.6
    image = Image.open(viz.export(case[0], tmp_path / "a.png", width="3.3in", mode="before")[0])
    assert image.width / image.info["dpi"][0] == pytest.approx(3.3, abs=0.01)


def test_a_picture_that_is_too_wide_names_a_width_that_will_do(unroll, tmp_path):
    with pytest.raises(viz.HloVizError, match=r'4\.3 pt.*width="4\.6in"'):
        viz.export(unroll[0], tmp_path / "a.svg", width="3.3in", mode="picture")
    written = words(viz.export(unroll[0], tmp_path / "a.svg", width="4.6in", mode="picture")[0])
    assert "4 tiles" in written and "Point at" not in written


def test_a_verdict_that_wraps_keeps_its_colour_and_is_said_once(tmp_path):
    wrong = viz.trace(viz.example("einsum_trace"), viz.passes.buggy.einsum_to_dot_general())
    (path,) = viz.export(wrong[0], tmp_path / "a.svg", width=130, mode="text")
    (pill,) = xml.parse(path).findall(".//{*}rect[@rx='13']")
    assert pill.get("fill") == palette("light")["erased-fill"] and float(pill.get("height")) > 40
    assert words(path).count(viz.check(wrong).verdicts[0].summary) == 1


def test_long_lines_of_text_wrap_to_the_column(case, tmp_path):
    assert "scf.if" in words(viz.export(case[0], tmp_path / "a.svg", width="3in", mode="text")[0])


def test_one_side_bare(case, tmp_path):
    before, after = (
        words(viz.export(case[0], tmp_path / "a.svg", mode=side, bare=True)[0])
        for side in ("before", "after")
    )
    assert "scf.if" in after and "scf.if" not in before and "stablehlo.case" in before
    assert not re.search("Step 1|After|created|peels", after)


def test_print_is_black_and_white(unroll, tmp_path):
    path = viz.export(unroll[0], tmp_path / "a.png", theme="print", mode="picture", scale=0.5)[0]
    assert np.ptp(np.asarray(Image.open(path).convert("RGB")), axis=2).max() == 0


@pytest.mark.parametrize(("name", "is_small"), [("main", True), ("функция", False)])
def test_an_svg_holds_a_glyph_for_each_of_its_characters(tmp_path, name, is_small):
    (path,) = viz.export(viz.parse(f'func.func @"{name}"() {{ return }}'), tmp_path / "a.svg")
    faces = re.findall(r"base64,([^)]+)\)", path.read_text())
    assert len(faces) == 2 and (path.stat().st_size < 50_000) == is_small
    for face in faces:
        covered = set(map(chr, TTFont(io.BytesIO(base64.b64decode(face))).getBestCmap()))
        assert covered >= set(words(path)) | fonts.COMMON - {"␛"}


def test_slides_have_one_size_and_a_page_for_each_stage(unroll, tmp_path):
    assert page_sizes(viz.export(unroll[0], tmp_path / "a.pdf", slides=True)[0]) == [(960, 540)] * 5
    paths = viz.export(unroll[0], tmp_path / "talk.svg", slides=True, mode="picture")
    assert [path.name for path in paths] == [f"talk-0{number}.svg" for number in range(1, 6)]
    assert "Fork each" in words(paths[1]) and "Join the tiles" in words(paths[3])
    assert len(viz.export(unroll[0], tmp_path / "pair.svg", slides=True, mode="compare")) == 1


def test_a_change_can_be_chosen_and_slides_show_each_kind(two_changes, tmp_path):
    assert "change 2 of 2" in words(viz.export(two_changes, tmp_path / "a.svg", change=-1)[0])
    first, second = map(words, viz.export(two_changes, tmp_path / "a.svg", slides=True))
    assert "change 1 of 2" in first and "change 2 of 2" in second


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.svg", {"width": "50%"}, "width is a length"),
        ("a.svg", {"width": 0}, "width is a length"),
        ("a.svg", {"width": "1cm"}, "to reach 6 pt"),
        ("a.pdf", {"width": "3in", "slides": True}, "take no width"),
        ("a.html", {"slides": True}, "no slides"),
        ("a.html", {"mode": "after"}, "one side"),
        ("a.mp4", {"transparent": True}, "can't be transparent"),
        ("a.svg", {"change": 0}, "export one step"),
        ("a.svg", {"change": 1, "steps": [0]}, r"range\(0, 1\)"),
    ],
)
def test_bad_options_are_named_and_write_nothing(case, tmp_path, name, options, message):
    with pytest.raises(viz.HloVizError, match=message):
        viz.export(case, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
