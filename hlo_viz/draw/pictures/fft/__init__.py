"""The picture of an FFT: tabs for its buffers, its plan and a run, above a cursor for the ops."""

from ....errors import HloVizError
from ....passes.fft_refusals import plan_of
from ....rewrite import Step
from ...marks.canvas import Picture, text_width
from ...run import Run
from .cursor import Cursor
from .memory import MAX_BYTES, draw_memory
from .plan import draw_facts, fact_tables, written_numbers
from .plots import draw_plots
from .running import FftRun, buffer_fft, run_alone
from .style import LEFT, RIGHT, SMALL, TABS, TOP


def draw(step: Step, run: Run) -> Picture:
    picture, fft = Picture(), buffer_fft(step)
    plan, written = plan_of(fft), written_numbers(step)
    try:
        ran = run_alone(run, plan)
        note = ran.source
    except HloVizError as error:
        ran, run.used, note = None, None, str(error)
    picture.notes.append(note)
    sheets = {name: picture.group(when={"tab": number}) for number, name in enumerate(TABS)}
    cursor = Cursor(picture, run, ran)

    tables = fact_tables(plan, written, ran)
    for name, groups in tables.items():
        if groups:
            draw_facts(sheets[name], groups)
    if not plan.is_empty and all(t.size * t.dtype.itemsize <= MAX_BYTES for t in (plan.input, plan.output)):
        draw_memory(picture, sheets["Memory"], plan, fft, written, ran, cursor)
    elif not plan.is_empty:
        picture.notes.append(f"Memory is not drawn for a buffer of more than {MAX_BYTES:,} bytes.")
    if ran:
        draw_plots(sheets["Signals"], plan, ran, cursor)
        cursor.draw_times(sheets["Times"])
        cursor.draw_chips()

    first = next(number for number, sheet in enumerate(sheets.values()) if sheet.children)
    picture.choice("tab", range(len(TABS)), first, control="click")
    for sheet in sheets.values():
        if not sheet.children:
            sheet.paragraph(LEFT, TOP + 30, " ".join(picture.notes), RIGHT - LEFT, 13, fill="soft")
    wrong = {name for name, groups in tables.items() for rows in groups.values() for r in rows if r.is_wrong}
    x = _draw_tabs(picture, wrong)
    _draw_title(picture, x + 8, plan.kind, str(written.get("type", plan.cufft_type)), ran)
    return picture


def _draw_tabs(picture: Picture, wrong: set[str]) -> float:
    """Draws the tabs, and marks those that hold a wrong number. Returns where they end."""
    x: float = LEFT
    for number, name in enumerate(TABS):
        width, colour = text_width(name, SMALL) + 12, "erased" if name in wrong else "matched"
        tab = picture.group(x, 1, key={"tab": number}, title=name)
        tab.rect(0, 0, width, 20, rx=3, fill="erased-fill" if name in wrong else "node")
        tab.text(width / 2, 14, name, SMALL)
        opened = tab.group(when={"tab": number})
        opened.rect(0, 0, width, 20, rx=3, fill=colour, stroke=colour)
        opened.text(width / 2, 14, name, SMALL, fill="paper", bold=True)
        x += width + 2
    return x


def _draw_title(picture: Picture, x: float, kind: str, cufft_type: str, ran: FftRun | None) -> None:
    title = picture.text(x, 15, "", SMALL, "start")
    title.span(kind, bold=True)
    title.span(f" as {cufft_type}")
    device = f"Ran on {'the CPU, with NumPy' if ran.device == 'cpu' else ran.device}" if ran else "Not run"
    room = RIGHT - x - text_width(f"{kind} as {cufft_type}", SMALL) - 18
    label = device if text_width(device, SMALL) <= room else device.removeprefix("Ran on ")
    width = min(text_width(label, SMALL), room) + 12
    badge = picture.group(RIGHT - width, 1, title=device)
    badge.rect(0, 0, width, 20, rx=10, fill="holder", stroke="none")
    badge.text(width / 2, 14, label, SMALL, width=room, bold=True)
