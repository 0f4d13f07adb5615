"""Our font, as an SVG carries it. Cutting a subset takes longer than a whole export, so one is kept ready.

After a change to `COMMON`, `python -m hlo_viz.exporting.fonts` cuts it again. That needs fontTools.
"""

import base64
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "draw" / "fonts"
COMMON = frozenset(map(chr, range(32, 127))) | frozenset("°±µ·×÷Σ–—‘’“”…′›←↑→↓⇄−√∞≈≠≤≥⌊⌋␛◆○●✓✗")
_FILES = {"normal": "DejaVuSansMono", "bold": "DejaVuSansMono-Bold"}
TRUE_TYPE = [FOLDER / f"{name}.ttf" for name in _FILES.values()]


def font_faces(markup: str) -> str:
    """The CSS that embeds our font. Text with a character that the subset lacks gets the whole font."""
    return _faces("woff" if markup.isascii() or COMMON.issuperset(markup) else "ttf")


@cache
def _faces(suffix: str) -> str:
    rules = []
    for weight, name in _FILES.items():
        data = base64.b64encode((FOLDER / f"{name}.{suffix}").read_bytes()).decode()
        source = f"url(data:font/{suffix};base64,{data})"
        rules.append(
            f'@font-face {{ font-family: "DejaVu Sans Mono"; font-weight: {weight}; src: {source}; }}\n'
        )
    return "".join(rules)


if __name__ == "__main__":
    from fontTools import subset

    for name in _FILES.values():
        characters = ",".join(f"{ord(each):x}" for each in sorted(COMMON))
        flags = [f"--unicodes={characters}", "--flavor=woff", "--no-hinting", "--layout-features="]
        subset.main([f"{FOLDER / name}.ttf", f"--output-file={FOLDER / name}.woff", *flags])
