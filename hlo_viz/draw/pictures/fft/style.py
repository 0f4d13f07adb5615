"""What the tabs of the FFT's picture share."""

from ...marks.canvas import SMALLEST_TEXT, WIDTH

TABS = ("Memory", "Plan", "Layout", "Signals", "Times")
# The part of the sheet that a tab fills.
LEFT, RIGHT, TOP, BOTTOM = 3, WIDTH - 3, 25, 361
SMALL, LINE = SMALLEST_TEXT, 14


def brief(value: float, digits: int = 3) -> str:
    # Adding 0 turns -0.0 into 0.
    return f"{value + 0:.{digits}g}".replace("-", "−")
