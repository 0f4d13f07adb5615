"""What passes between Python and the browser. `make bundle` turns it into widgets/src/messages.ts."""

from collections.abc import Callable
from typing import Literal, NotRequired, TypedDict, TypeVar

from ..draw.marks import Animation
from ..draw.picture import Beat, Choice

Rect = tuple[float, float, float, float]
Mode = Literal["compare", "morph", "text", "picture"]
# One of the inputs by its number, or the step's counterexample.
Input = int | Literal["counterexample"] | None
# A piece of code, after the name of its colour.
Token = tuple[str, str]
What = Literal["op", "value", "folded", "block", "users"]

_Method = TypeVar("_Method", bound=Callable[..., object])


def question(method: _Method) -> _Method:
    """Lets the browser call a method. Its signature is the type of the message."""
    method.is_question = True  # type: ignore[attr-defined]
    return method


class FoldState(TypedDict):
    revealed: list[int]
    closed: list[int]


class Viewpoint(TypedDict):
    """All that decides how a step's graphs are drawn. With an `input`, they show its values."""

    step: int
    folds: NotRequired[FoldState]
    input: NotRequired[Input]


class Shown(TypedDict, total=False):
    """What the reader has set in the browser, so that an export can show the same."""

    folds: FoldState
    input: Input
    values: bool
    choices: dict[str, int | None]
    time: float


class PaneData(TypedDict):
    label: str
    markup: str
    bounds: Rect
    change: Rect


class Legend(TypedDict):
    markup: str
    width: float


class Frame(TypedDict):
    step: int
    title: str
    explanation: str
    hasSource: bool
    hasPicture: bool
    failed: bool
    notice: str
    panes: list[PaneData]
    legend: Legend


class MorphData(TypedDict):
    captions: list[str]
    animation: Animation


class PictureData(TypedDict):
    """`input` is the one that it ran on, if any."""

    size: tuple[int, int]
    animation: Animation
    beats: list[Beat]
    choices: list[Choice]
    lit: list[tuple[float, list[int]]]
    notes: list[str]
    autoplay: bool
    input: Input


class TextLine(TypedDict):
    """The sign "…" stands for lines that are left out."""

    sign: Literal["+", "-", " ", "…"]
    tokens: list[Token]
    op: int | None


class Listing(TypedDict):
    lines: list[TextLine]
    notice: str


class Code(TypedDict):
    name: str
    tokens: list[Token]


class Row(TypedDict):
    step: int
    passName: str
    title: str
    subject: str
    words: str


class Rows(TypedDict):
    total: int
    start: int
    rows: list[Row]


class OpLink(TypedDict):
    """Leads to an op, in another step if it names one."""

    label: str
    op: int
    step: NotRequired[int]


class DeclinedOp(TypedDict):
    op: int
    label: str
    reason: str


class Opening(TypedDict):
    """All that the first picture needs. `only` lists the steps that an exported page holds."""

    edition: int
    count: int
    only: list[int] | None
    declined: list[DeclinedOp]
    declinedCount: int
    rows: Rows
    frame: Frame


class Move(TypedDict):
    """`op` is None for a pass over the whole module."""

    move: int
    op: int | None
    passName: str
    title: str
    subject: str
    preview: str
    fails: bool


class Refusal(TypedDict):
    pattern: str
    reason: str


class Prospects(TypedDict):
    """What each pattern makes of one op. `mismatches` are written for other ops."""

    moves: list[Move]
    refusals: list[Refusal]
    mismatches: list[Refusal]


class Details(TypedDict):
    """`related` are the op's origin and offspring, or a value's users."""

    title: str
    history: str
    rows: list[tuple[str, str]]
    links: list[OpLink]
    related: list[int]
    prospects: NotRequired[Prospects]


class Found(TypedDict):
    total: int
    ops: list[OpLink]


class VerdictData(TypedDict):
    status: str
    summary: str
    reason: str
    example: str


class Checked(TypedDict):
    """`paused` says that the next step is too slow to check unasked."""

    verdicts: list[VerdictData | None]
    paused: bool


class MovePage(TypedDict):
    """Up to `size` moves from `start`, of the `found` so far. `untried` candidates may give more."""

    start: int
    size: int
    moves: list[Move]
    found: int
    untried: int
    declined: list[DeclinedOp]
    declinedCount: int


class ExplorerState(TypedDict):
    """`plays` says that a single move led here, whose morph is worth playing."""

    edition: int
    count: int
    failed: bool
    remark: str
    plays: bool
    rows: Rows
    moves: MovePage
    program: Frame


class Download(TypedDict):
    """Until the file is whole, it has no name and no content."""

    progress: str
    name: NotRequired[str]
    content: NotRequired[bytes]


class LabControl(TypedDict):
    """The input for the trait `name`. A "sizes" control is typed as `4x8`, and holds whole numbers."""

    name: str
    label: str
    kind: Literal["slider", "select", "toggle", "text", "sizes"]
    options: NotRequired[list[str]]
    low: NotRequired[int]
    high: NotRequired[int]


class Traits(TypedDict, total=False):
    step: int
    mode: Mode
    theme: Literal["auto", "light", "dark"]
    height: int
    _view: Literal["stepper", "explorer"]
    _snapshot_class: str
    _opening: Opening
    _shown: Shown
    _controls: list[LabControl]
    _problem: str
    _edition: int
    _state: ExplorerState


class PageStep(TypedDict):
    """The answers about one step in an exported page. `frames` and `morphs` go by their input, as JSON."""

    verdict: VerdictData | None
    text: Listing
    frames: dict[str, Frame]
    morphs: dict[str, MorphData]
    details: dict[str, Details | None]
    pattern: str
    picture: PictureData | str | None


class Page(TypedDict):
    """A step's `pattern` is its key in `sources`, and a `picture` that is text says why there is none."""

    traits: Traits
    inputs: list[str]
    steps: dict[int, PageStep]
    sources: dict[str, list[Code]]
