import { button, counted, div, fill, html, messageOf, prefersStillness, sleep } from "./dom";
import { ExplorerGraphs } from "./explorer-graphs";
import { type MoveEvents, MoveList, prospectsPanel } from "./explorer-moves";
import { highlight, Inspector, withExcerpt } from "./inspector";
import type { Args, Ask, Target } from "./link";
import type {
  Details,
  Excerpt,
  ExplorerState,
  FoldState,
  Frame,
  Input,
  MorphData,
  RoomSize,
  Viewpoint,
} from "./messages";
import { Notes } from "./notes";
import { NO_FOLDS, overflow, roomOf, withClosed } from "./room";
import { busySwitch } from "./shell";
import { StepList } from "./steplist";
import { Verdicts } from "./verdicts";

export type Action = Args<"act">["action"];

/** What the reader wants to see. The mode "now" is the program as it stands, and the others show `step`. */
interface Wanted {
  mode: "now" | "compare" | "morph";
  step: number;
  folds: FoldState;
  /** In a program too large to draw whole, the op whose surroundings are drawn. */
  focus: number | null;
  input: Input;
}

/** How long the pointer rests on a move before its op is sought. Crossing the list moves no camera. */
const DWELL_MS = 120;

/** One state of an exploration: the program, its moves, and the steps that led to it. */
export class Position {
  readonly element: HTMLElement;
  private readonly setBusy: (isBusy: boolean) => void;
  readonly moves: MoveList;
  readonly screen: ExplorerGraphs;
  private readonly title = html("b", { class: "hv-title" });
  private readonly counter = html("span", { class: "hv-counter", "aria-live": "polite" });
  private readonly modes: [Wanted["mode"], HTMLButtonElement][];
  private readonly verdicts: Verdicts;
  private readonly steps: StepList;
  private readonly inspector: Inspector;
  private readonly notes: Notes;
  private readonly moveEvents: MoveEvents;
  private wanted: Wanted;
  private picked: Target | null = null;
  private pointed: number | null = null;
  private dwelling = 0;
  private lookups = 0;
  private isLoading = false;
  private shown: Frame | null = null;
  private refittedTo = "";

  constructor(
    private readonly state: ExplorerState,
    private readonly ask: Ask,
    act: (action: Action) => void,
    actions: HTMLElement[],
    presenter: HTMLElement,
    private readonly signal: AbortSignal,
  ) {
    const { count } = state;
    const fail = (error: unknown) => this.fail(error);
    const go = (step: number) => this.look({ mode: "compare", step });
    this.wanted = { mode: "now", step: count - 1, folds: NO_FOLDS, focus: null, input: null };
    this.moveEvents = {
      fail,
      apply: ({ move }) => act(move),
      point: (op) => this.point(op),
      select: (op) => this.jump(op, null),
    };
    this.moves = new MoveList(state, ask, this.moveEvents);
    this.verdicts = new Verdicts(
      count,
      ask,
      {
        go,
        changed: () => this.steps.showVerdicts(),
        idle: () => this.idle(),
        showCounterexample: () => this.look({ mode: "compare", input: "counterexample" }),
      },
      signal,
    );
    const opening = { ...state, declined: [], declinedCount: 0 };
    this.steps = new StepList(opening, ask, this.verdicts, { go, fail, showDeclined: () => {} });
    const close = (op: number) => this.refold(withClosed(this.wanted.folds, op));
    this.screen = new ExplorerGraphs({ pick: (target) => this.pick(target), close }, signal);
    this.inspector = new Inspector(this.screen.element, {
      jump: (op, step) => this.jump(op, step ?? this.shownStep),
      dismiss: () => this.pick(null),
    });
    this.notes = new Notes([this.verdicts.panel], ask, (op) => this.jump(op, this.shownStep));
    const labels = {
      now: ["Program", "The program as it stands (1)"],
      compare: ["Before/after", "Before and after the step (2)"],
      morph: ["Replay", "Play the step again (3)"],
    } as const;
    this.modes = (["now", "compare", "morph"] as const).map((mode) => [
      mode,
      button(labels[mode][0], labels[mode][1], () => this.setMode(mode)),
    ]);
    const modes = count > 0 && div("hv-modes", ...this.modes.map(([, each]) => each));
    const path =
      count > 0 &&
      div("hv-path", div("hv-list-heading", `${counted(count, "step")} so far`), this.steps.element);
    this.element = div(
      "hv-position",
      html(
        "header",
        { class: "hv-header" },
        div(
          "hv-heading",
          this.title,
          this.counter,
          div("hv-verdicts", this.verdicts.alarm, this.verdicts.badge),
        ),
        div("hv-tools", ...actions, div("hv-remark", state.remark), modes, presenter),
      ),
      div(
        "hv-body",
        div("hv-choices", this.moves.element, path),
        div("hv-views", this.screen.element, this.inspector.element),
      ),
      this.notes.element,
    );
    this.setBusy = busySwitch(this.element);
    this.element.dataset.count = `${count}`;
    const observer = new ResizeObserver(() => this.refit());
    observer.observe(this.element);
    signal.addEventListener("abort", () => {
      clearTimeout(this.dwelling);
      observer.disconnect();
    });
  }

  /** Draws the state, and resolves when there is something to see. It `plays` the last step first. */
  async open(plays: boolean): Promise<void> {
    await this.look({ mode: plays && !this.state.failed && !prefersStillness() ? "morph" : "now" });
    this.verdicts.collect();
  }

  setMode(mode: Wanted["mode"]): void {
    if (this.state.count) this.look({ mode });
  }

  pick(target: Target | null): void {
    if (target && target.what !== "op" && target.what !== "value") {
      this.unfold(target).catch((error) => this.fail(error));
      return;
    }
    this.picked = target;
    if (target && this.wanted.mode === "morph") this.endMorph();
    else this.inspect();
  }

  private async unfold(target: Target): Promise<void> {
    const { wanted } = this;
    const viewpoint = this.viewpoint(wanted);
    const folds =
      this.shownStep === null
        ? await this.ask("program_unfold", { viewpoint, focus: wanted.focus, ...target })
        : await this.ask("unfold", { viewpoint, ...target });
    if (wanted === this.wanted) this.refold(folds);
  }

  private fail(error: unknown): void {
    // A question that crossed a move is refused, and that is no news.
    if (!this.signal.aborted) fill(this.notes.problem, messageOf(error));
  }

  private get shownStep(): number | null {
    return this.wanted.mode === "now" ? null : this.wanted.step;
  }

  private refold(folds: FoldState): void {
    const { mode, focus, input } = this.wanted;
    this.look({ mode: mode === "morph" ? "compare" : mode, folds, focus, input }, true);
  }

  private async endMorph(): Promise<void> {
    await this.look({ mode: this.wanted.step === this.state.count - 1 ? "now" : "compare" });
    if (this.pointed !== null) this.seek(this.pointed);
  }

  private point(op: number | null): void {
    if (op === this.pointed) return;
    this.pointed = op;
    this.screen.light(op);
    clearTimeout(this.dwelling);
    // A morph is left to play. The op is sought when it ends.
    if (op !== null && this.wanted.mode !== "morph")
      this.dwelling = setTimeout(() => this.seek(op), DWELL_MS);
  }

  /** Brings an op of the present program into sight. */
  private async seek(op: number): Promise<void> {
    if (this.wanted.mode !== "now") await this.look({ mode: "now" });
    if (this.wanted.mode !== "now") return;
    const isDrawn = this.screen.light(op);
    this.screen.light(this.pointed);
    if (!isDrawn) await this.look({ mode: "now", focus: op });
    this.screen.graphs.reveal(op);
  }

  private async jump(op: number, step: number | null): Promise<void> {
    this.picked = { what: "op", target: op };
    if (step === null) {
      await this.seek(op);
      this.inspect();
    } else await this.look({ mode: "compare", step, folds: { ...NO_FOLDS, revealed: [op] } });
  }

  /** Loads and draws a wish. Of those made during a load, only the latest costs the kernel anything. */
  private async look(wish: Partial<Wanted> & Pick<Wanted, "mode">, keepsCamera = false): Promise<void> {
    const step = wish.mode === "now" ? this.state.count - 1 : this.wanted.step;
    this.wanted = { step, folds: NO_FOLDS, focus: null, input: null, ...wish };
    this.screen.stop();
    if (this.isLoading) return;
    this.isLoading = true;
    this.setBusy(true);
    for (let loaded: Wanted | null = null; loaded !== this.wanted && !this.signal.aborted; ) {
      loaded = this.wanted;
      try {
        const [frame, morph] = await this.load(loaded);
        if (loaded === this.wanted && !this.signal.aborted) this.draw(frame, morph, keepsCamera);
      } catch (error) {
        this.fail(error);
      }
    }
    this.isLoading = false;
    this.setBusy(false);
    this.refit();
  }

  private room(isShared: boolean): RoomSize | undefined {
    const { clientWidth, clientHeight } = this.screen.graphs.element;
    const width = this.screen.element.parentElement?.clientWidth ?? clientWidth;
    return clientWidth ? roomOf(this.element, width, clientHeight, isShared) : undefined;
  }

  private viewpoint({ mode, step, folds, input }: Wanted): Viewpoint {
    return { step, folds, input, room: this.room(mode === "compare") };
  }

  private async load(wanted: Wanted): Promise<[Frame, MorphData | null]> {
    const { mode, folds, focus } = wanted;
    const viewpoint = this.viewpoint(wanted);
    if (mode !== "now")
      return Promise.all([
        this.ask("frame", { viewpoint }),
        mode === "morph" ? this.ask("morph", { viewpoint }) : null,
      ]);
    // What came with the state is shown at once, as the kernel may be busy. `refit` follows it.
    const isAsSent = folds === NO_FOLDS && focus === null && !this.shown;
    return [isAsSent ? this.state.program : await this.ask("program", { viewpoint, focus }), null];
  }

  /** Draws again if the graphs no longer fit, or there is room for much more. */
  private refit(): void {
    const frame = this.shown;
    const room = this.room(this.wanted.mode === "compare");
    if (!frame || !room || this.isLoading || this.wanted.mode === "morph" || `${room}` === this.refittedTo)
      return;
    const { excess } = overflow(frame.panes, room);
    this.refittedTo = `${room}`;
    if (excess > 1 || (frame.isFolded && excess < 0.7)) this.look(this.wanted, true);
  }

  private draw(frame: Frame, morph: MorphData | null, keepsCamera: boolean): void {
    const { mode, step } = this.wanted;
    const { count } = this.state;
    this.shown = frame;
    this.element.dataset.mode = mode;
    fill(this.title, count ? frame.title : "You are the driver");
    fill(this.counter, count ? `Step ${step + 1} of ${count}` : "No steps yet");
    for (const [name, each] of this.modes) each.ariaPressed = `${name === mode}`;
    if (count) this.steps.follow(step);
    this.verdicts.show(step);
    const invitation =
      "Point at a rewrite to see its op, and click to apply it. Click an op to see why others don't apply.";
    fill(this.notes.problem);
    this.notes.show(count ? frame : { ...frame, explanation: invitation });
    if (morph) this.screen.play(frame, morph, () => this.endMorph());
    else this.screen.show(frame, keepsCamera);
    this.screen.light(this.pointed);
    this.inspect();
  }

  /** Lights what is picked, and shows its card. */
  private inspect(): void {
    const { picked } = this;
    const area = this.screen.element;
    const ticket = ++this.lookups;
    const value = picked?.what === "value" ? picked.target : undefined;
    highlight(area, "hv-selected", picked?.what === "op" ? [picked.target] : [], value);
    highlight(area, "hv-related", []);
    if (!picked) {
      this.inspector.hide();
      return;
    }
    const show = ([report, excerpt]: [Details | null, Excerpt | null]) => {
      if (ticket !== this.lookups) return;
      if (!report) return this.pick(null);
      this.inspector.showDetails(report, excerpt);
      highlight(area, "hv-related", report.related);
      if (report.prospects)
        this.inspector.element.firstElementChild?.after(prospectsPanel(report.prospects, this.moveEvents));
    };
    const step = this.shownStep;
    const asked =
      step === null ? this.ask("program_details", picked) : this.ask("details", { step, ...picked });
    withExcerpt(this.ask, this.wanted.step, picked.target, asked).then(show, (error) => this.fail(error));
  }

  private async idle(): Promise<void> {
    while (this.isLoading && !this.signal.aborted) await sleep(50);
  }
}
