"""The Plan and Layout tabs: each number that cuFFT is given, with its derivation."""

import textwrap
from typing import Any, NamedTuple

from ....ir import parse_type
from ....passes.fft_facts import Fact, Number, facts
from ....passes.fft_plan import FftPlan
from ....rewrite import Step
from ...marks.canvas import Group, text_width
from .running import FftRun
from .style import BOTTOM, LEFT, LINE, RIGHT, SMALL, TOP

_LAYOUT = ("shape", "strides", "strides_bytes", "embed", "stride", "dist")
_TABLES = {
    "Plan": {
        "Transform": ("type", "direction", "dims", "batch"),
        "Workspace and scaling": ("workspace", "scale", "count"),
    },
    "Layout": {
        "Input": tuple(f"in_{name}" for name in _LAYOUT),
        "Output": tuple(f"out_{name}" for name in _LAYOUT),
    },
}
_WIDEST_VALUE = 30


class PlanRow(NamedTuple):
    name: str
    value: str
    how: str
    is_wrong: bool


Table = dict[str, list[PlanRow]]


def written_numbers(step: Step) -> dict[str, Any]:
    """The plan's numbers as the runtime calls hold them, for a pass may have got them wrong."""
    made = {role: ops[0] for role, ops in step.roles.items()}
    if not (create := made.get("plan")):
        return {}
    written = {name: create.attr(name) for name in ("type", "batch")}
    written |= {name: create.ints(name, ()) for name in ("dims", "in_strides", "out_strides")}
    written["direction"] = made["executed"].attr("direction")
    return written | {name: made[name].attr("value") for name in ("count", "scale") if name in made}


def fact_tables(plan: FftPlan, written: dict[str, Any], ran: FftRun | None) -> dict[str, Table]:
    """The rows of the two tabs, by tab and then by heading."""
    known = facts(plan)
    if written:
        known["workspace"] = _workspace(ran)
    if not plan.is_inverse:
        known["scale"] = Fact("scale", "none", "only an inverse is scaled")
    rows = {name: _row(plan, fact, written.get(name, fact.value)) for name, fact in known.items()}
    tables: dict[str, Table] = {tab: {} for tab in _TABLES}
    for tab, groups in _TABLES.items():
        for heading, names in groups.items():
            if found := [rows[name] for name in names if name in rows]:
                tables[tab][heading] = found
    return tables


def draw_facts(sheet: Group, table: Table) -> None:
    """Draws a table. Where the derivations don't all fit, the longest are cut, and tooltips have the rest."""
    rows = [row for group in table.values() for row in group]
    letter = text_width("0", SMALL)
    names = max(len(row.name) for row in rows) + 2
    values = min(max(len(row.value) for row in rows), _WIDEST_VALUE)
    hows = int((RIGHT - LEFT - 6) / letter) - names - values - 2
    for most in (5, 4, 3, 2, 1):
        wrapped = {
            row: [
                textwrap.wrap(text, width, max_lines=most, placeholder=" …")
                for text, width in ((row.value, values), (row.how, hows))
            ]
            for row in rows
        }
        lines = {row: max(map(len, columns)) for row, columns in wrapped.items()}
        spare = BOTTOM - TOP - 18 * len(table) - (LINE - 1) * sum(lines.values())
        if spare >= len(rows):
            break
    padding = min(spare / len(rows), 26)
    y: float = TOP
    for heading, group in table.items():
        sheet.text(LEFT, y + 14, heading, 12, "start", bold=True, fill="matched")
        y += 18
        for row in group:
            height, baseline = (LINE - 1) * lines[row] + padding, padding / 2 + 10
            drawn = sheet.group(LEFT, y, title=f"{row.name} = {row.value}: {row.how}")
            drawn.rect(
                0, 0, RIGHT - LEFT, height, fill="erased-fill" if row.is_wrong else "node", stroke="faint"
            )
            drawn.text(4, baseline, row.name, SMALL, "start")
            looks: tuple[dict[str, Any], ...] = {"bold": True}, {"fill": "ink" if row.is_wrong else "soft"}
            for column, texts, look in zip((names, names + values + 2), wrapped[row], looks, strict=True):
                for line, text in enumerate(texts):
                    drawn.text(
                        4 + column * letter, baseline + (LINE - 1) * line, text, SMALL, "start", **look
                    )
            y += height


def _row(plan: FftPlan, expected: Fact, value: Number) -> PlanRow:
    found = expected._replace(value=value)
    if isinstance(expected.value, float):
        real = parse_type(plan.real).dtype.type
        expected, found = (fact._replace(value=str(real(fact.value))) for fact in (expected, found))
    is_wrong = found != expected
    how = f"Wrong: it should be {expected.text}, that is {expected.how}" if is_wrong else expected.how
    return PlanRow(found.name, found.text, how, is_wrong)


def _workspace(ran: FftRun | None) -> Fact:
    for record in ran.records.values() if ran else ():
        if record.workspace_size is not None:
            return Fact(
                "workspace", f"{record.workspace_size:,} bytes", "what cuFFT asked for, for this plan"
            )
    where = "on the CPU" if ran else "without a run"
    return Fact("workspace", f"unknown {where}", "only cuFFT can say, when it makes the plan on a GPU")
