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
# What a click in a graph lands on.
What = Literal["op", "value", "folded", "group", "block", "users"]

_Method = TypeVar("_Method", bound=Callable[..., object])


def question(method: _Method) -> _Method:
    """Lets the browser call a method. Its signature is the type of the message."""
    method.is_question = True  # type: ignore[attr-defined]
    return method


class FoldState(TypedDict):
    """The folds that the reader has opened and closed, as in `Folds`."""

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
    """One graph as SVG, with its bounds and those of the change in it."""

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
    """A link to an op, in another step if it names one."""

    label: str
    op: int
    step: NotRequired[int]


class NanLink(TypedDict):
    """An op that made a NaN, and a sentence or two on how."""

    label: str
    op: int
    why: str


class Frame(TypedDict):
    """What the stepper shows of one change of one step: its graphs, and the words around them.

    `formula` and `summary` are the change's. `isFolded` says that more room would show more. `cost` says what
    the step did to FLOPs and bytes, and `unknownCost` what those figures leave out. `firstNan` is the op that
    made the NaN which reaches a result of the run that is shown.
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
    """A rewrite's own picture. `input` is the one that it ran on, if any."""

    size: tuple[int, int]
    animation: Animation
    beats: list[Beat]
    choices: list[Choice]
    lit: list[tuple[float, list[int]]]
    notes: list[str]
    autoplay: bool
    input: Input


class TextLine(TypedDict):
    """A line of IR or of Python, which is `marked` if it is part of the change.

    The sign "…" stands for lines that are left out, and `leadsTo` one of them. In a line of Python, `ops` has
    the op of each token.
    """

    sign: Literal["+", "-", " ", "…"]
    tokens: list[Token]
    op: int | None
    ops: NotRequired[list[int | None]]
    marked: NotRequired[bool]
    leadsTo: NotRequired[int]


class Listing(TypedDict):
    """Some lines of text or code. `centre` is the line to scroll to."""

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
    """A step in the list of steps. `words` are what the list's filter searches."""

    step: int
    passName: str
    title: str
    subject: str
    words: str


class Rows(TypedDict):
    """The rows from `start` on, of `total`."""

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
    """A rewrite that the explorer offers. `op` is None for a pass over the whole module."""

    move: int
    op: int | None
    passName: str
    title: str
    subject: str
    preview: str
    fails: bool


class Refusal(TypedDict):
    """A pattern that does not rewrite an op, and why."""

    pattern: str
    reason: str


class Prospects(TypedDict):
    """What each pattern makes of one op. `mismatches` are written for other ops."""

    moves: list[MoveOffer]
    refusals: list[Refusal]
    mismatches: list[Refusal]


class SourceLine(TypedDict):
    """A line of the user's Python. `key` is what the boxes that came from it have in `data-lines`."""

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
    """The card of an op or a value.

    `related` are an op's origins and offspring, or a value's users. `source` is a file and a line.
    """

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
    """An op that a search can find.

    `made` and `erased` count steps from 1, so an op of the original program was made in 0.
    """

    op: int
    label: str
    note: str
    words: str
    made: int
    erased: int | None


class Found(TypedDict):
    """The hits from `start` on, of `total`."""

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
    """The verdicts of some steps.

    `paused` says that the next step is too slow to check unasked. `guilty` has the change that makes the
    difference, for each wrong step.
    """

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
    """Where an exploration stands. `plays` says that a single move led here, whose morph is worth playing."""

    edition: int
    count: int
    failed: bool
    remark: str
    plays: bool
    rows: Rows
    moves: MovePage
    program: Frame


class Download(TypedDict):
    """A file that is being made. Until it is whole, it has no name and no content."""

    progress: str
    name: NotRequired[str]
    content: NotRequired[bytes]


class MenuFormats(TypedDict):
    """The download menu's buttons for a step, a module and a range of steps: each suffix, with its label."""

    step: dict[str, str]
    module: dict[str, str]
    trace: dict[str, str]


class LabControl(TypedDict):
    """The input for the trait `name`. A "sizes" control is typed as `4x8`, and holds whole numbers."""

    name: str
    label: str
    kind: Literal["slider", "select", "toggle", "text", "sizes"]
    options: NotRequired[list[str]]
    low: NotRequired[int]
    high: NotRequired[int]


class Traits(TypedDict, total=False):
    """The traits that the browser reads. Each kind of widget has only some of them."""

    step: int
    mode: Mode
    theme: Literal["auto", "light", "dark"]
    height: int
    _has_height: bool
    _view: Literal["stepper", "explorer"]
    _snapshot_class: str
    _opening: Opening
    _shown: Shown
    _formats: MenuFormats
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
    """One change in an exported page.

    `drawings` holds its graphs for each input, from the most detailed down. The keys are JSON, and there may
    be none.
    """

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
    """All that an exported page stores.

    A step's `pattern` is its key in `sources`, and a `picture` that is text says why there is none.
    """

    traits: Traits
    inputs: list[str]
    steps: dict[int, PageStep]
    lines: list[list[Token]]
    sources: dict[str, list[Code]]
    excerpts: dict[str, Excerpt | None]
    ends: list[EndVerdict]
    hits: list[Hit]
