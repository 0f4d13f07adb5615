import pytest

from hlo_viz.draw.marks.theme import THEMES, scene_stylesheet


def luminance(colour):
    channels = [int(colour[i : i + 2], 16) / 255 for i in (1, 3, 5)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize("text", ["ink", "soft", "matched", "chain"])
@pytest.mark.parametrize("ground", ["paper", "holder", "node", "created-fill", "erased-fill", "lit"])
def test_text_has_a_contrast_of_4_5(theme, text, ground):
    darker, lighter = sorted(luminance(THEMES[theme][name]) for name in (text, ground))
    assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_exports_hold_no_css_variables():
    assert "var(" not in scene_stylesheet("dark")
