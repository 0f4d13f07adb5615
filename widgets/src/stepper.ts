import { AnswerCache } from "./cache";
import { div, fill, messageOf } from "./dom";
import { downloadMenu } from "./downloads";
import { Graphs } from "./graphs";
import { changeCount, Header } from "./header";
import { highlight } from "./inspector";
import { bindKeys } from "./keys";
import type { Ask, Link, Target } from "./link";
import { ListingView } from "./listing";
import type {
  Colouring,
  FoldState,
  Frame,
  Input,
  Listing,
  Mode,
  MorphData,
  Opening,
  PictureData,
  RoomSize,
  Shown,
  Viewpoint,
} from "./messages";
import { Notes } from "./notes";
import { PictureView } from "./picture";
import { NO_FOLDS, overflow, roomOf, withClosed } from "./room";
import { Selection } from "./selection";
import { busySwitch, togglePresenting } from "./shell";
import { StepList } from "./steplist";
import { captionAt, type Direction, Transport } from "./transport";
import { Verdicts } from "./verdicts";

interface Content {
  frame: Frame;
  morph: MorphData | null;
  text: Listing | null;
  picture: PictureData | Error | null;
}

const UNFOLDED: RoomSize = [40000, 4000, true];
/** The graph's share of the width beside a picture. stepper.css has the rest. */
const BESIDE_A_PICTURE = 0.38;
/** Checking waits this long after a key press, because the kernel answers one thing at a time. */
const QUIET_MS = 250;
const SHARING_MS = 150;

/**
 * Steps through one trace. The `step` and `mode` traits, `folds` and `input` say what should be on
 * screen, and `render` alone brings that about, so no order of events can leave a wrong picture.
 */
export class Stepper {
  readonly element: HTMLElement;
  private readonly setBusy: (isBusy: boolean) => void;
  private readonly opening: Opening;
  private readonly ask: Ask;
  private readonly cache: AnswerCache;
  private readonly verdicts: Verdicts;
  private readonly header: Header;
  private readonly list: StepList;
  private readonly graphs: Graphs;
  private readonly picture: PictureView;
  private readonly selection: Selection;
  private readonly transport: Transport;
  private readonly notes: Notes;
  private readonly listing: ListingView;
  private readonly body: HTMLElement;
  private readonly caption = div("hv-caption");
  private readonly views = div("hv-views");
  private folds = NO_FOLDS;
  /** With none, a picture takes the first input that reaches its op. */
  private input: Input = null;
  private hasValues = false;
  private colouring: Colouring = null;
  private change = 0;
  private room: RoomSize | undefined;
  private isUnfolded = false;
  /** A fold to bring into sight once it is open. */
  private opened: number | null = null;
  /** The line or op about which the text is shown, if not about the change. */
  private textPlace: { op?: number; around?: number } = {};
  private sharing = 0;
  private shown: { step: number; mode: Mode; morph: MorphData | null; frame: Frame } | null = null;
  private isLoading = false;
  private lastRender = 0;
  private isGoingBack = false;
  /** An op to select and bring into sight once it is drawn. */
  private sought: number | null = null;
  /** Set when the transport itself asked for the morph, and so decides where it starts. */
  private keepsProgress = false;

  constructor(
    private readonly root: HTMLElement,
    private readonly link: Link,
    private readonly signal: AbortSignal,
    private readonly onRendered: () => void,
  ) {
    this.opening = link.get("_opening");
    const { edition, count, frame } = this.opening;
    const fail = (error: unknown) => this.fail(error);
    const go = (step: number) => this.go(step);
    const jump = (op: number, step?: number) => this.jump(op, step).catch(fail);
    this.ask = (kind, args) => link.ask(kind, args, edition);
    this.cache = new AnswerCache(this.ask);
    const shown = link.get("_shown");
    this.folds = shown.folds ?? NO_FOLDS;
    [this.change, this.colouring] = [shown.change ?? 0, shown.colouring ?? null];
    // It was drawn before the room was known, and stands until the kernel is free to draw for that.
    if (link.isLive && !shown.folds && !shown.change)
      this.cache.get("frame", { viewpoint: this.viewpoint(frame.step) }, frame);
    [this.input, this.hasValues] = [shown.input ?? null, shown.values ?? false];
    this.verdicts = new Verdicts(
      count,
      this.ask,
      {
        go,
        changed: () => this.list.showVerdicts(),
        idle: () => this.idle(),
        showCounterexample: () => this.showRun("counterexample", true),
      },
      signal,
    );
    const current = () => {
      this.share();
      return `${root.dataset.theme}`;
    };
    this.header = new Header(
      count,
      this.verdicts.badge,
      link.isLive ? downloadMenu(count, this.ask, current, signal) : null,
      {
        fail,
        setMode: (mode) => link.set("mode", mode),
        toggleList: () => this.element.classList.toggle("hv-list-toggled"),
        present: () => togglePresenting(root).catch(fail),
        search: (query) => this.selection.search(query),
        visitNext: () => this.selection.visitNext().catch(fail),
        goToChange: (change) => this.goToChange(change),
        colourBy: (colouring) => {
          this.colouring = colouring;
          this.render();
        },
        inputs: () => this.ask("inputs", {}),
        setInput: (input) => this.showRun(input, this.hasValues),
        showValues: (isOn) =>
          this.showRun(isOn ? (this.input ?? this.picture.data?.input ?? null) : this.numberedInput, isOn),
      },
      link.isLive,
    );
    this.list = new StepList(this.opening, this.ask, this.verdicts, {
      go,
      fail,
      showDeclined: (op) => jump(op, Math.max(count - 1, 0)),
    });
    const close = (op: number) => this.refold(withClosed(this.folds, op));
    this.graphs = new Graphs(
      {
        pick: (target) => this.pick(target),
        close: link.isLive ? close : () => this.refold(NO_FOLDS),
        unfold: () => this.toggleUnfolded(),
      },
      signal,
    );
    const turnTo = (around: number) => {
      this.textPlace = { around };
      this.render();
    };
    this.listing = new ListingView((target) => this.pick({ what: "op", target }), turnTo, signal);
    this.picture = new PictureView(
      { ...shown.choices },
      {
        light: (ops) => highlight(this.graphs.element, "hv-lit", ops),
        reveal: (op) => this.graphs.reveal(op),
        seek: (time) => this.transport.scrub(time),
        chose: () => this.shareSoon(),
      },
    );
    this.selection = new Selection(this.views, this.ask, {
      jump,
      fail,
      step: () => this.step,
      changed: (op) => this.picture.select(op),
      reveal: (op) => (this.mode === "text" ? this.listing : this.graphs).reveal(op),
    });
    this.transport = new Transport(
      {
        go: (where) => this.go(this.neighbour(where)),
        animate: () => this.animate(),
        seek: (time) => this.seek(time),
        carryOn: (direction) => {
          const step = this.neighbour(direction > 0 ? "next" : "previous");
          const hasMore = step !== this.step;
          link.set("step", step);
          return hasMore;
        },
      },
      signal,
    );
    this.transport.element.hidden = !count;
    this.notes = new Notes(this.verdicts.panel, this.ask);
    this.views.append(
      this.picture.element,
      this.graphs.element,
      this.listing.element,
      this.selection.inspector.element,
    );
    this.transport.element.insertBefore(this.caption, this.transport.element.lastChild);
    this.body = div("hv-body", this.list.element, this.views);
    this.element = div(
      "hv-stepper",
      this.header.element,
      this.body,
      this.transport.element,
      this.notes.element,
    );
    this.setBusy = busySwitch(this.element);
    this.element.classList.toggle("hv-listless", !count && !this.opening.declinedCount);
    link.watch("step", () => this.turn(), signal);
    link.watch("mode", () => this.render(), signal);
    const observer = new ResizeObserver(() => this.shown && this.measure() && this.render());
    observer.observe(this.views);
    signal.addEventListener("abort", () => observer.disconnect());
    this.bindKeys();
    root.addEventListener("keydown", ({ key }) => key === "Tab" && this.picture.chooseTabStops(), { signal });
    this.transport.time = shown.time ?? 1;
    queueMicrotask(() => this.render());
    this.verdicts.collect();
  }

  private get step(): number {
    return this.link.get("step");
  }

  private get mode(): Mode {
    const mode = this.link.get("mode");
    return this.opening.count || mode === "text" ? mode : "compare";
  }

  private get numberedInput(): Input {
    return this.input === "counterexample" ? null : this.input;
  }

  private viewpoint(step: number): Viewpoint {
    const { folds, change, colouring } = this;
    const room = this.isUnfolded ? UNFOLDED : this.room;
    return { step, change, folds, room, colouring, input: this.hasValues ? (this.input ?? 0) : null };
  }

  /** Says whether the room has changed. The inspector does not count, or a click would fold what it selects. */
  private measure(): boolean {
    const { mode, views, body } = this;
    if (!views.clientWidth || mode === "text") return false;
    const width = mode === "picture" && this.shown?.mode !== mode ? body.clientWidth : views.clientWidth;
    const room = roomOf(
      views,
      width * (mode === "picture" ? BESIDE_A_PICTURE : 1),
      views.clientHeight,
      mode === "compare",
    );
    const [old, frame] = [this.room, this.shown?.frame];
    // Longer notes take a line from one step's room. That is worth no new drawing if the old one fits.
    const isSame = old && old[0] === room[0] && old[2] === room[2] && Math.abs(old[1] - room[1]) <= 40;
    if (isSame && (old[1] <= room[1] || (frame && overflow(frame.panes, room)[0] <= 1))) return false;
    this.room = room;
    return true;
  }

  private goToChange(change: number): boolean {
    if (change < 0 || change >= changeCount(this.shown?.frame.kinds ?? []) || this.shown?.step !== this.step)
      return false;
    this.transport.pause();
    [this.change, this.textPlace, this.folds] = [change, {}, { ...this.folds, revealed: [] }];
    this.render();
    return true;
  }

  private toggleUnfolded(): void {
    this.isUnfolded = !this.isUnfolded;
    this.graphs.unfolder.ariaPressed = `${this.isUnfolded}`;
    this.render();
  }

  /** A reader's folds last into the next step, unless they would hide its change. */
  private get lastingFolds(): FoldState {
    const { opened, closed, closedEarlier } = this.folds;
    return { revealed: [], opened, closed: [], closedEarlier: [...closed, ...closedEarlier] };
  }

  private neighbour(where: Direction): number {
    const { only, count } = this.opening;
    const [here, last] = only ? [only.indexOf(this.step), only.length - 1] : [this.step, count - 1];
    const place = Math.max(Math.min({ first: 0, previous: here - 1, next: here + 1, last }[where], last), 0);
    return only?.[place] ?? place;
  }

  private go(step: number): void {
    if (step === this.step || this.opening.only?.includes(step) === false) return;
    this.transport.pause();
    this.link.set("step", step);
  }

  /** A counterexample belongs to the step that is left. */
  private turn(): void {
    [this.folds, this.change, this.textPlace] = [this.lastingFolds, 0, {}];
    if (this.input === "counterexample") [this.input, this.hasValues] = [null, false];
    this.render();
  }

  private showRun(input: Input, hasValues: boolean): void {
    [this.input, this.hasValues] = [input, hasValues];
    if (this.mode === "text") this.link.set("mode", "compare");
    this.render();
  }

  private refold(folds: FoldState): void {
    this.folds = folds;
    this.render();
  }

  private animate(): void {
    if (this.mode === "morph" || this.mode === "picture") return;
    this.keepsProgress = true;
    this.link.set("mode", "morph");
  }

  private pick(target: Target | null): void {
    if (!target || target.what === "op" || target.what === "value") this.selection.pick(target);
    else this.unfold(target).catch((error) => this.fail(error));
  }

  private async unfold(target: Target): Promise<void> {
    const { step } = this;
    const folds = await this.ask("unfold", { viewpoint: this.viewpoint(step), ...target });
    if (step !== this.step) return;
    this.opened = target.target;
    this.refold(folds);
  }

  private async jump(op: number, step = this.step): Promise<void> {
    if (this.opening.only?.includes(step) === false) throw new Error(`Step ${step + 1} is not in this page.`);
    this.go(step);
    this.textPlace = { op };
    if (this.mode !== "text") await this.unfold({ what: "op", target: op });
    this.sought = op;
    await this.render();
  }

  private async content(step: number, mode: Mode, viewpoint = this.viewpoint(step)): Promise<Content> {
    const [frame, morph, text] = await Promise.all([
      this.cache.get("frame", { viewpoint }),
      mode === "morph" || mode === "picture" ? this.cache.get("morph", { viewpoint }) : null,
      mode === "text"
        ? this.cache.get("text", {
            step,
            change: viewpoint.change,
            ...(step === this.step && this.textPlace),
          })
        : null,
    ]);
    const asked =
      mode === "picture" && frame.hasPicture && this.cache.get("picture", { step, input: this.input });
    return { frame, morph, text, picture: asked ? await asked.catch((error: Error) => error) : null };
  }

  /** One load at a time: keys that are pressed meanwhile cost the kernel nothing. */
  private async render(): Promise<void> {
    this.lastRender = performance.now();
    if (this.isLoading) return;
    this.isLoading = true;
    this.setBusy(true);
    this.transport.halt();
    const wanted = () => JSON.stringify([this.viewpoint(this.step), this.mode, this.input, this.textPlace]);
    if (this.shown || !this.link.isLive) this.measure();
    for (let loaded = ""; loaded !== wanted() && !this.signal.aborted; ) {
      loaded = wanted();
      try {
        const content = await this.content(this.step, this.mode);
        if (loaded === wanted() && !this.signal.aborted) this.draw(content);
      } catch (error) {
        this.transport.pause();
        this.fail(error);
      }
    }
    this.isLoading = false;
    this.setBusy(false);
    if (this.signal.aborted) return;
    this.onRendered();
    if (this.measure()) this.render();
    // Once the step is painted, since the kernel may share its cores with the browser.
    else
      requestAnimationFrame(() =>
        setTimeout(() => this.isLoading || this.signal.aborted || this.fetchAhead()),
      );
  }

  private draw({ frame, morph, text, picture }: Content): void {
    const { step, mode, shown } = this;
    const isSameStep = shown?.step === step && shown.frame.change === frame.change;
    if (shown && shown.step !== step) this.isGoingBack = step < shown.step;
    this.shown = { step, mode, morph, frame };
    this.graphs.unfolder.hidden = !frame.isFolded && !this.isUnfolded;
    Object.assign(this.element.dataset, { step, mode, change: frame.change, progress: "" });
    const earlier = this.picture.data;
    this.picture.show(picture);
    const { beats = [], notes, autoplay, input = null } = this.picture.data ?? {};
    this.header.show(frame, mode, this.viewpoint(step).input ?? input, this.hasValues);
    this.list.follow(step);
    this.verdicts.show(step);
    this.notes.show(frame, text?.notice, notes);
    this.transport.markEnds(step === this.neighbour("first"), step === this.neighbour("last"));
    if (text) this.listing.show(text);
    else this.graphs.show(frame.panes, morph, isSameStep);
    const stays = !shown || this.keepsProgress || (isSameStep && shown.morph);
    const isNewRun = isSameStep && (earlier?.input !== input || earlier.beats.length !== beats.length);
    const from = !morph ? 1 : !stays ? 0 : isNewRun ? Math.min(this.transport.time, 1) : this.transport.time;
    const startsRun = autoplay && (!stays || ((!shown || isNewRun) && from === 1));
    // A redraw, as for a new room, must not leave the animation standing halfway.
    const resumed = Math.min(this.transport.target ?? from, isNewRun ? 1 : Infinity);
    this.keepsProgress = false;
    if (!morph) this.transport.pause();
    this.transport.load(
      morph?.captions.length ?? 1,
      beats,
      from,
      startsRun ? 1 + beats.length : stays ? resumed : 1,
    );
    this.shareSoon();
    if (this.sought === null) this.selection.refresh();
    else this.selection.pick({ what: "op", target: this.sought });
    if (this.opened !== null && !text) this.graphs.reveal(this.opened);
    [this.sought, this.opened] = [null, null];
  }

  private seek(time: number): void {
    const captions = this.shown?.morph?.captions;
    const caption = captions
      ? captionAt(time, captions, this.picture.data?.beats)
      : (this.shown?.frame.cost ?? "");
    if (this.caption.title !== caption) this.caption.title = this.caption.textContent = caption;
    if (!captions) return;
    this.graphs.seek(Math.min(time, 1));
    this.picture.seek(time);
    this.element.dataset.progress = `${time}`;
    this.shareSoon();
  }

  private shareSoon(): void {
    clearTimeout(this.sharing);
    this.sharing = setTimeout(() => this.share(), SHARING_MS);
  }

  /** Tells the kernel what is shown, for `viz.export`. What is as it began is left out, and costs no message. */
  private share(): void {
    const { folds, input, hasValues, transport, picture } = this;
    const shown: Shown = {};
    if (Object.values(folds).flat().length) shown.folds = folds;
    if (this.room) shown.room = this.viewpoint(this.step).room;
    if (this.change) shown.change = this.change;
    if (this.colouring) shown.colouring = this.colouring;
    if (input !== null) shown.input = input;
    if (hasValues) shown.values = true;
    if (Object.keys(picture.kept).length) shown.choices = { ...picture.kept };
    if (transport.time !== 1 || transport.hasBeats) shown.time = transport.time;
    if (!this.signal.aborted) this.link.set("_shown", shown);
  }

  private fetchAhead(): void {
    const step = this.neighbour(this.isGoingBack ? "previous" : "next");
    if (step === this.step || this.input === "counterexample") return;
    const viewpoint = { ...this.viewpoint(step), change: 0, folds: this.lastingFolds };
    // A failure is shown when that step is really asked for.
    this.content(step, this.mode, viewpoint).catch(() => {});
  }

  private async idle(): Promise<void> {
    while (
      this.link.isLive &&
      !this.signal.aborted &&
      (this.isLoading || performance.now() < this.lastRender + QUIET_MS)
    ) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }

  private fail(error: unknown): void {
    fill(this.notes.problem, messageOf(error));
  }

  private bindKeys(): void {
    const nudge = (direction: number) => () => this.transport.hasBeats && this.transport.nudge(direction);
    // With no other step to go to, the arrows and a clicker move the run.
    const go = (where: Direction) => () => {
      const by = where === "next" ? 1 : where === "previous" ? -1 : 0;
      const [beats, { time }] = [this.picture.data?.beats.length ?? 0, this.transport];
      if (by && this.opening.count === 1 && beats && (by > 0 ? time < 1 + beats : time > 1)) nudge(by)();
      else if (by && this.neighbour(where) === this.step)
        this.root.dispatchEvent(new CustomEvent("hv-end", { detail: where }));
      else this.go(this.neighbour(where));
    };
    // A clicker goes through the changes, then the steps. Some send the arrows for left and right.
    const click = (by: number) => () =>
      this.goToChange(this.change + by) || go(by > 0 ? "next" : "previous")();
    const isPresenting = () => this.root.matches(".hv-presenting");
    const switchTo = (mode: Mode) => () => this.link.set("mode", mode);
    const actions = {
      ArrowRight: () => (isPresenting() ? click(1) : go("next"))(),
      ArrowDown: click(1),
      PageDown: click(1),
      ArrowLeft: () => (isPresenting() ? click(-1) : go("previous"))(),
      ArrowUp: click(-1),
      PageUp: click(-1),
      u: () => this.toggleUnfolded(),
      Home: go("first"),
      End: go("last"),
      ",": nudge(-1),
      ".": nudge(1),
      " ": () => this.opening.count && this.transport.toggle(1),
      r: () => this.opening.count && this.transport.toggle(-1),
      1: switchTo("compare"),
      2: switchTo("morph"),
      3: switchTo("text"),
      4: switchTo("picture"),
      v: () => this.header.toggleValues(),
      f: () => togglePresenting(this.root).catch((error) => this.fail(error)),
      "/": () => this.header.search.focus(),
      "+": () => this.graphs.zoom(1.25),
      "=": () => this.graphs.zoom(1.25),
      "-": () => this.graphs.zoom(0.8),
      0: () => this.graphs.fitWhole(),
      Escape: () => this.selection.pick(null),
    };
    bindKeys(this.root, actions, this.signal);
  }
}
