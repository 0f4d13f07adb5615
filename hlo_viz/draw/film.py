"""The frames of an animated trace, on one canvas."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .choreography import plan
from .figure import HEADER, MARGIN, Figure, heading, heading_width, legend, placed, prose, step_title
from .morph import blend
from .scene import Rect, Scene
from .storyboard import Comparison
from .svg import scene_markup

_LARGEST_STAGE = (920, 680)
_FRAMES_PER_SLOT = 10
_FRAME_MS, _STAGE_PAUSE_MS, _STEP_PAUSE_MS = 60, 700, 1300


def frames(comparisons: Sequence[Comparison], count: int) -> Iterator[tuple[Figure, int]]:
    """Each frame, with how many milliseconds it stays."""
    scenes = [view.scene for comparison in comparisons for view in (comparison.before, comparison.after)]
    morphs = [plan(comparison) for comparison in comparisons]
    key = legend(scenes)
    titles = [(step_title(c), f"Step {c.step.index + 1} of {count}") for c in comparisons]
    width = min(max(scene.bounds.width for scene in scenes) + 2 * MARGIN, _LARGEST_STAGE[0])
    width = round(max(width, 560, key.width + 2 * MARGIN, *(heading_width(*title) for title in titles)))
    stage = Rect(
        MARGIN, HEADER, width - 2 * MARGIN, min(max(s.bounds.height for s in scenes), _LARGEST_STAGE[1])
    )
    below = stage.y + stage.height
    texts = [c.step.explanation + f" {c.notice}" for c in comparisons] + [
        t for m in morphs for t in m.captions
    ]
    bottom = max(prose([words], below, width)[1] for words in texts)

    def frame(title: tuple[str, str], markup: str, camera: Sequence[float], words: str) -> Figure:
        x, y, scale = camera
        picture = placed(markup, stage.centre[0] - x * scale, stage.centre[1] - y * scale, scale)
        window = " ".join(f'{name}="{value:.0f}"' for name, value in stage._asdict().items())
        clipped = f'<clipPath id="stage"><rect {window}/></clipPath><g clip-path="url(#stage)">{picture}</g>'
        parts = (
            heading(*title, width),
            clipped,
            prose([words], below, width)[0],
            placed(key.markup, MARGIN, bottom + 8),
        )
        return Figure(width, round(bottom + key.height + MARGIN), "".join(parts))

    def fitting(scene: Scene) -> tuple[float, float, float]:
        bounds = scene.bounds
        return *bounds.centre, min(stage.width / bounds.width, stage.height / bounds.height, 1.15)

    for comparison, morph, title in zip(comparisons, morphs, titles, strict=True):
        before, after = comparison.before.scene, comparison.after.scene
        words = f"{comparison.step.explanation} {comparison.notice}"
        yield frame(title, scene_markup(before), fitting(before), words), _STEP_PAUSE_MS
        total = _FRAMES_PER_SLOT * len(morph.captions)
        for index in range(1, total):
            slot, share = morph.locate(index / total)
            camera = blend(fitting(before), fitting(after), share if slot == 0 else 1)
            caption = morph.captions[(index - 1) // _FRAMES_PER_SLOT]
            yield (
                frame(title, morph.markup(index / total), camera, caption),
                (_FRAME_MS if index % _FRAMES_PER_SLOT else _STAGE_PAUSE_MS),
            )
        yield frame(title, scene_markup(after), fitting(after), morph.captions[-1]), _STEP_PAUSE_MS
