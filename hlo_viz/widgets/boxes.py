"""Saved pictures for the widgets inside an ipywidgets box, which never asks its children to display."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display
from ipywidgets import Box


def display_boxes_with_pictures() -> None:
    """Has IPython call us to display any kind of box, unless someone else has asked for that already."""
    shell = get_ipython()
    if shell is None or shell.display_formatter is None:
        return
    formatter = shell.display_formatter.ipython_display_formatter
    if Box not in formatter:
        formatter.for_type(Box, _display_box)


def _display_box(box: Box) -> None:
    titles = dict(_widgets_in(box, ()))
    if hasattr(box, "_ipython_display_"):
        box._ipython_display_()
    elif titles:
        display(box._repr_mimebundle_(), raw=True)
    else:
        raise NotImplementedError  # IPython then displays the box as it would without us.
    for widget, title in titles.items():
        display(widget._snapshot(title, is_boxed=True), raw=True)


def _widgets_in(box: Box, tabs: tuple[str, ...]) -> Iterator[tuple[Any, str]]:
    """Yields each open widget of ours, at any depth, with the titles of the tabs that lead to it."""
    for child, tab in zip_longest(box.children, getattr(box, "titles", ())):
        path = (*tabs, tab) if tab else tabs
        if isinstance(child, Box):
            yield from _widgets_in(child, path)
        elif hasattr(child, "_snapshot_class") and child.comm is not None:
            yield child, " › ".join(path)
