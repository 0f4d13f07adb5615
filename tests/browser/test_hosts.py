"""What VS Code and Colab do to an output, done to an exported page. tests/hosts runs the other hosts."""

import base64
import gzip
import json
import re

import pytest
from playwright.sync_api import expect

import hlo_viz as viz

MARK = "(_, [tag, name, value]) => document.querySelector(tag).setAttribute(name, value)"
UNMARK = "(_, [tag, name]) => document.querySelector(tag).removeAttribute(name)"


def with_the_theme_of_a_widget(page):
    """An export's theme is fixed, and a widget's is "auto"."""
    packed = re.search(r'data-hlo-viz-page="([^"]{100,})"', page)[1]
    content = json.loads(gzip.decompress(base64.b64decode(packed)))
    content["traits"]["theme"] = "auto"
    return page.replace(packed, base64.b64encode(gzip.compress(json.dumps(content).encode())).decode())


@pytest.fixture(scope="module")
def stepper(browser, tmp_path_factory):
    """In a frame that may not go full screen."""
    folder = tmp_path_factory.mktemp("host")
    [output] = viz.export(viz.trace(viz.example("case")), folder / "output.html")
    output.write_text(with_the_theme_of_a_widget(output.read_text("utf-8")), "utf-8")
    (folder / "host.html").write_text(
        """<iframe src="output.html#compact=0" allow="fullscreen 'none'" width=1000 height=500></iframe>"""
    )
    with browser.new_context(screen={"width": 1600, "height": 1000}) as context:
        page = context.new_page()
        page.goto((folder / "host.html").as_uri())
        yield page.frame_locator("iframe").locator(".hv")


@pytest.mark.parametrize(
    ("mark", "scheme"),
    [
        (("body", "data-jp-theme-light", "false"), "dark"),
        (("body", "data-jp-theme-light", "true"), "light"),
        (("body", "class", "vscode-dark"), "dark"),
        (("body", "class", "vscode-high-contrast"), "dark"),
        (("body", "class", "vscode-high-contrast-light vscode-high-contrast"), "light"),
        (("html", "theme", "dark"), "dark"),
        (("body", "class", "dark dark-theme"), "dark"),
    ],
    ids=["jupyter", "jupyter-light", "vscode", "contrast", "contrast-light", "colab", "marimo"],
)
def test_it_follows_the_hosts_theme(stepper, mark, scheme):
    stepper.evaluate(MARK, mark)
    expect(stepper).to_have_css("color-scheme", scheme)
    stepper.evaluate(UNMARK, mark)
    expect(stepper).to_have_css("color-scheme", "light")


@pytest.mark.parametrize("leave", ["f", "Escape"])
def test_without_full_screen_it_presents_in_place(stepper, leave):
    stepper.get_by_role("button", name="Present").click()
    expect(stepper).to_have_css("font-size", "17px")
    assert stepper.evaluate("root => !document.fullscreenElement && root.offsetHeight > screen.height * 0.7")
    stepper.page.keyboard.press("End")
    expect(stepper.locator(".hv-counter")).to_have_text("Step 3 of 3")
    stepper.press("Home")
    stepper.page.keyboard.press(leave)
    expect(stepper).to_have_css("font-size", "13px")
