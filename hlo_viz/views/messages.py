"""What passes between Python and the browser. `make bundle` turns it into widgets/src/messages.ts."""

from collections.abc import Callable
from typing import Literal, NotRequired, TypedDict, TypeVar

from ..draw.marks.canvas import Beat, Choice
from ..draw.marks.elements import Animation

Rect = tuple[float, float, float, float]
Mode = Literal["compare", "morph", "text", "picture", "code"]
# One of the inputs by its number, or the step's counterexample.
Input = int | Literal["counterexample"] | None
# The fields of `fitting.Room`.
RoomSize = tuple[float, float, bool]
Colouring = Literal["flops", "bytes"] | None
# A piece of code, after the name of its colour.
Token = tuple[str, str]
What = Literal["op", "value", "folded", "group", "block", "users"]

_Method = TypeVar("_Method", bound=Callable[..., object])


def question(method: _Method) -> _Method:
    """Lets the browser call a method. Its signature is the type of the message."""
    method.is_question = True  # type: ignore[attr-defined]
    return method


class FoldState(TypedDict):
    """The fields of `Folds`."""

    revealed: list[int]
    opened: list[int]
    closed: list[int]
    closedEarlier: list[int]


class Viewpoint(TypedDict):
    """All that decides how a step's graphs are drawn. With an `input`, they show its values.

    With no `change`, it is the one on which the step opens.
    """

    step: int
    folds: NotRequired[FoldState]
    input: NotRequired[Input]
    change: NotRequired[int]
    room: NotRequired[RoomSize]
    colouring: NotRequired[Colouring]


class Shown(TypedDict, total=False):
    """What the reader has set in the browser, so that an export can show the same."""

    folds: FoldState
    input: Input
    values: bool
    change: int
    room: RoomSize
    colouring: Colouring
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


class ChangeKind(TypedDict):
    """So many changes of one shape, from the change `first` on."""

    first: int
    count: int
    summary: str


class OpLink(TypedDict):
    """Leads to an op, in another step if it names one."""

    label: str
    op: int
    step: NotRequired[int]


class NanLink(TypedDict):
    """An op that made a NaN, and a sentence or two on how."""

    label: str
    op: int
    why: str


class Frame(TypedDict):
    """`formula` and `summary` are the change's. `isFolded` says that more room would show more.

    `cost` says what the step did to FLOPs and bytes, and `unknownCost` what those figures leave out.
    `firstNan` is the op that made the NaN which reaches a result of the run that is shown.
    """

    step: int
    change: int
    kinds: list[ChangeKind]
    formula: str
    summary: str
    cost: str
    unknownCost: str
    isFolded: bool
    title: str
    explanation: str
    hasSource: bool
    hasPicture: bool
    failed: bool
    notice: str
    panes: list[PaneData]
    legend: Legend
    firstNan: NotRequired[NanLink]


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
    """The sign "…" stands for lines left out, and `leadsTo` one. A `marked` line is part of the change.

    In a line of Python, `ops` has the op of each token.
    """

    sign: Literal["+", "-", " ", "…"]
    tokens: list[Token]
    op: int | None
    ops: NotRequired[list[int | None]]
    marked: NotRequired[bool]
    leadsTo: NotRequired[int]


class Listing(TypedDict):
    """`centre` is the line to scroll to."""

    lines: list[TextLine]
    centre: int
    notice: str


class CodePane(TypedDict):
    label: str
    listing: Listing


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


class MoveOffer(TypedDict):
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

    moves: list[MoveOffer]
    refusals: list[Refusal]
    mismatches: list[Refusal]


class SourceLine(TypedDict):
    """`key` is what the boxes that came from this line have in `data-lines`."""

    number: int
    key: str
    tokens: list[Token]


class Excerpt(TypedDict):
    """The Python around the line that made an op."""

    title: str
    line: int
    lines: list[SourceLine]


class Part(TypedDict):
    """The ops of a fusion that came from one line of Python."""

    place: str
    tokens: list[Token]
    ops: list[OpLink]


class Details(TypedDict):
    """`related` are an op's origins and offspring, or a value's users. `source` is a file and a line."""

    title: str
    history: str
    rows: list[tuple[str, str]]
    links: list[OpLink]
    related: list[int]
    source: NotRequired[tuple[str, int]]
    python: NotRequired[list[TextLine]]
    parts: NotRequired[list[Part]]
    prospects: NotRequired[Prospects]


class Hit(TypedDict):
    """`made` and `erased` count steps from 1, so an op of the original program was made in 0."""

    op: int
    label: str
    note: str
    words: str
    made: int
    erased: int | None


class Found(TypedDict):
    total: int
    start: int
    hits: list[Hit]


class VerdictData(TypedDict):
    status: str
    summary: str
    reason: str
    example: str
    hasEdge: bool


class EndVerdict(TypedDict):
    """A verdict on what comes before a trace's first step, or after its last. `advice` has XLA's cures."""

    place: Literal["first", "last"]
    title: str
    verdict: VerdictData
    advice: NotRequired[str]


class Checked(TypedDict):
    """`paused` says that the next step is too slow to check unasked. `guilty` has changes, by step."""

    verdicts: list[VerdictData | None]
    paused: bool
    guilty: NotRequired[dict[int, int]]


class MovePage(TypedDict):
    """Up to `size` moves from `start`, of the `found` so far. `untried` candidates may give more."""

    start: int
    size: int
    moves: list[MoveOffer]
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
    _has_height: bool
    _view: Literal["stepper", "explorer"]
    _snapshot_class: str
    _opening: Opening
    _shown: Shown
    _controls: list[LabControl]
    _problem: str
    _edition: int
    _state: ExplorerState


class Drawing(TypedDict):
    frame: Frame
    morph: MorphData | None


# A sign, a place in the page's `lines`, and an op.
PageLine = tuple[Literal["+", "-", " "], int, int | None]


class PageChange(TypedDict):
    """`drawings` holds some for each input, as JSON, from the most detailed down. It may be empty."""

    formula: str
    summary: str
    ops: list[int]
    code: list[CodePane]
    drawings: dict[str, list[Drawing]]


class PageStep(TypedDict):
    """The answers about one step in an exported page. Its frames leave `kinds` to it."""

    verdict: VerdictData | None
    kinds: list[ChangeKind]
    openingChange: int
    changeNumbers: dict[int, int]
    changes: list[PageChange]
    text: list[PageLine]
    textNotice: str
    details: dict[str, Details | None]
    pattern: str
    picture: PictureData | str | None


class Page(TypedDict):
    """A step's `pattern` is its key in `sources`, and a `picture` that is text says why there is none."""

    traits: Traits
    inputs: list[str]
    steps: dict[int, PageStep]
    lines: list[list[Token]]
    sources: dict[str, list[Code]]
    excerpts: dict[str, Excerpt | None]
    ends: list[EndVerdict]
    hits: list[Hit]
