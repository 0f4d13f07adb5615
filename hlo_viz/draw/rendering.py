"""Some steps of a trace, or a trace of no steps, as the bytes of picture files."""

from collections.abc import Iterable, Iterator, Sequence

from ..progress import with_progress
from . import formats
from .dot import digraph
from .figure import Figure, Style, module_figure, step_figure, why_no_steps
from .film import frames
from .storyboard import Comparison, Storyboard


def render(board: Storyboard, indices: Sequence[int], format: str, style: Style) -> Iterator[bytes]:
    """One file for GIF and PDF. For the other formats, one for each step."""
    match format:
        case "svg":
            yield from (figure.svg(style).encode() for figure in figures(board, indices))
        case "png":
            yield from (formats.png(figure, style) for figure in figures(board, indices))
        case "pdf":
            yield formats.pdf(figures(board, indices), style)
        case "gif":
            yield formats.gif(_film(board, indices), style)
        case "dot":
            pairs = ([("Before", c.before), ("After", c.after)] for c in _comparisons(board, indices))
            for views in pairs if indices else [[("", board.overview(board.trace.graph))]]:
                yield digraph(views, style.theme, style.transparent).source.encode()


def figures(board: Storyboard, indices: Sequence[int]) -> Iterator[Figure]:
    trace = board.trace
    if not indices:
        yield module_figure(board.overview(trace.graph), trace.graph, why_no_steps(trace))
    for comparison in _comparisons(board, indices):
        yield step_figure(comparison, len(trace))


def _comparisons(board: Storyboard, indices: Sequence[int]) -> Iterator[Comparison]:
    return map(board.comparison, with_progress(indices, "Drawing step"))


def _film(board: Storyboard, indices: Sequence[int]) -> Iterable[tuple[Figure, int]]:
    if not indices:
        return [(next(figures(board, indices)), 1000)]
    return frames(list(_comparisons(board, indices)), len(board.trace))
