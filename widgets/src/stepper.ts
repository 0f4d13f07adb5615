import { AnswerCache } from "./cache";
import { codeKey } from "./code";
import { type Content, changeCount, contentOf } from "./content";
import { clamp, div, fill, messageOf, sleep } from "./dom";
import { downloadMenu } from "./downloads";
import { Ends } from "./ends";
import { Header } from "./header";
import { bindKeys } from "./keys";
import type { Ask, Link, Target } from "./link";
import type { Mode, Opening, PictureData } from "./messages";
import { Notes } from "./notes";
import { NO_FOLDS, withClosed } from "./room";
import { Selection } from "./selection";
import { busySwitch, togglePresenting } from "./shell";
import { Stage } from "./stage";
import { StepList } from "./steplist";
import { stepperKeys } from "./stepper-keys";
import { captionAt, type Direction, Transport } from "./transport";
import { Verdicts } from "./verdicts";
import {
  atChange,
  atStep,
  firstState,
  hasGraphs,
  hasMorph,
  keyOf,
  shownOf,
  type ViewState,
  viewpointOf,
  withCounterexample,
  withValues,
} from "./view-state";

/** Checking waits this long after a key press, because the kernel answers one thing at a time. */
const QUIET_MS = 250;
const SHARING_MS = 150;

/**
 * Steps through one trace. `state` says what should be on screen, and `render` alone brings that about, so
 * no order of events can leave a wrong picture.
 */
export class Stepper {
  readonly element = div("hv-stepper");
  readonly header: Header;
  readonly stage: Stage;
  readonly selection: Selection;
  readonly transport: Transport;
  private readonly opening: Opening;
  private readonly ask: Ask;
  private readonly cache: AnswerCache;
  private readonly verdicts: Verdicts;
  private readonly ends: Ends;
  private readonly list: StepList;
  private readonly notes: Notes;
  private readonly caption = div("hv-caption");
  private readonly setBusy = busySwitch(this.element);
  private state: ViewState;
  /** The load that is under way. */
  private loading: Promise<void> | null = null;
  /** The reader's direction of travel. */
  private ahead: Direction = "next";
  private lastRender = 0;
  private sharing = 0;

  constructor(
    private readonly root: HTMLElement,
    private readonly link: Link,
    private readonly signal: AbortSignal,
    private readonly onRendered: () => void,
  ) {
    const opening = link.get("_opening");
    const shown = link.get("_shown");
    this.opening = opening;
    this.state = firstState(link.get("step"), this.offered(link.get("mode")), shown);
    this.ask = (kind, args) => link.ask(kind, args, opening.edition);
    this.cache = new AnswerCache(this.ask);
    // The first frame was drawn before the room was known, and stands until the kernel is free to draw for that.
    const asOpened = viewpointOf(firstState(opening.frame.step, "compare", {}));
    if (link.isLive) this.cache.get("frame", { viewpoint: asOpened }, opening.frame);
    this.verdicts = this.newVerdicts();
    this.ends = this.newEnds();
    this.header = this.newHeader();
    this.list = this.newList();
    this.stage = this.newStage();
    this.selection = this.newSelection();
    this.transport = this.newTransport();
    this.transport.time = shown.time ?? 1;
    this.notes = new Notes([this.ends.panel, this.verdicts.panel], this.ask, (op) =>
      this.jump(op).catch(this.fail),
    );
    this.assemble();
    this.listen();
    queueMicrotask(() => this.render());
    this.verdicts.collect().then(() => this.ends.collect());
  }

  /** Changes the state, and resolves when the result is on screen. */
  private set(wish: Partial<ViewState>): Promise<void> {
    const old = this.state;
    this.state = { ...old, ...wish, mode: this.offered(wish.mode ?? old.mode) };
    const { step, mode } = this.state;
    if (step !== old.step) this.link.set("step", step);
    if (mode !== old.mode && mode !== this.offered(this.link.get("mode"))) this.link.set("mode", mode);
    // A message takes room, and must outlast the drawing that this causes.
    if (keyOf({ ...old, room: this.state.room }) !== keyOf(this.state)) fill(this.notes.problem);
    return keyOf(old) === keyOf(this.state) ? Promise.resolve(this.loading).then() : this.render();
  }

  /** The step that lies in a direction. An exported page may hold `only` some of them. */
  neighbour(where: Direction): number {
    const { only, count } = this.opening;
    const here = only ? only.indexOf(this.state.step) : this.state.step;
    const last = Math.max((only ? only.length : count) - 1, 0);
    const places = { first: 0, previous: here - 1, next: here + 1, last };
    const place = clamp(places[where], 0, last);
    return only?.[place] ?? place;
  }

  go(step: number, change: ViewState["change"] = "opening"): void {
    if (step === this.state.step || this.opening.only?.includes(step) === false) return;
    this.transport.pause();
    this.set({ ...atStep(this.state, step), change });
  }

  /** Goes to the neighbouring step. In a trace of one step, it moves the picture's run. */
  turn(by: 1 | -1, change: ViewState["change"] = "opening"): void {
    const where = by > 0 ? "next" : "previous";
    const beats = this.stage.picture.data?.beats.length ?? 0;
    const { time } = this.transport;
    if (this.opening.count === 1 && beats && (by > 0 ? time < 1 + beats : time > 1)) this.transport.nudge(by);
    else if (this.neighbour(where) !== this.state.step) this.go(this.neighbour(where), change);
    else this.root.dispatchEvent(new CustomEvent("hv-end", { detail: where }));
  }

  /** Goes through the changes and then the steps, as a clicker should. */
  advance(by: 1 | -1): void {
    if (!this.goToChange(this.change + by)) this.turn(by, by > 0 ? "opening" : "last");
  }

  setMode(mode: Mode): void {
    this.set({ mode }).then(() => this.drawSelected());
  }

  toggleUnfolded(): void {
    this.set({ isUnfolded: !this.state.isUnfolded });
  }

  present(): void {
    togglePresenting(this.root).catch(this.fail);
  }

  private readonly fail = (error: unknown): void => fill(this.notes.problem, messageOf(error));

  /** The mode that stands in for `mode`: with no steps there is nothing to animate. */
  private offered(mode: Mode): Mode {
    return !this.opening.count && hasMorph(mode) ? "compare" : mode;
  }

  private get change(): number {
    const { change } = this.state;
    return typeof change === "number" ? change : (this.stage.content?.frame.change ?? 0);
  }

  private hasChange(change: number): boolean {
    const frame = this.stage.content?.frame;
    return frame?.step === this.state.step && change >= 0 && change < changeCount(frame);
  }

  /** Goes where `advance` would, but keeps playing. Says whether there was anywhere to go. */
  private carryOn(direction: number): boolean {
    const change = this.change + direction;
    const step = this.neighbour(direction > 0 ? "next" : "previous");
    if (this.hasChange(change)) this.set(atChange(this.state, change));
    else if (step === this.state.step) return false;
    else this.set({ ...atStep(this.state, step), change: direction > 0 ? "opening" : "last" });
    return true;
  }

  private goToChange(change: number): boolean {
    if (!this.hasChange(change)) return false;
    this.transport.pause();
    this.set(atChange(this.state, change));
    return true;
  }

  private pick(target: Target | null): void {
    if (!target || target.what === "op" || target.what === "value") this.selection.pick(target);
    else this.open(target).catch(this.fail);
  }

  /** Opens a fold. A closed fusion shows its card first, which tells more than its boxes would. */
  private async open({ what, target }: Target): Promise<void> {
    const op: Target = { what: "op", target };
    const isNewOp = what === "folded" && target >= 0 && target !== this.selection.op;
    const details = isNewOp ? await this.ask("details", { step: this.state.step, ...op }) : null;
    if (details?.parts) this.selection.pick(op);
    else await this.unfold({ what, target });
  }

  private async unfold(target: Target): Promise<void> {
    const { step, change } = this.state;
    const folds = await this.ask("unfold", { viewpoint: viewpointOf(this.state), ...target });
    if (step !== this.state.step || change !== this.state.change) return;
    await this.set({ folds });
    this.stage.reveal(target.target);
  }

  /** Selects an op, at its own change if the step has one. */
  private async jump(op: number, step = this.state.step): Promise<void> {
    if (this.opening.only?.includes(step) === false) throw new Error(`Step ${step + 1} is not in this page.`);
    const change = await this.ask("change_of", { step, op });
    const there = atStep(this.state, step);
    this.transport.pause();
    await this.set({ ...(change === null ? there : atChange(there, change)), textPlace: { op } });
    if (this.state.mode === "code" && !this.stage.has(op)) await this.set({ mode: "compare" });
    this.selection.pick({ what: "op", target: op });
    if (this.stage.hasGraphs) await this.unfold({ what: "op", target: op });
  }

  /** Draws again if the room has changed. What is selected stays in sight. */
  private async refit(): Promise<void> {
    const { op, inspector } = this.selection;
    const room = this.stage.roomFor(this.state, inspector.element);
    if (room === this.state.room) return;
    const wasDrawn = op !== null && this.stage.has(op);
    await this.set({ room });
    if (wasDrawn) await this.drawSelected();
  }

  /** Opens the folds about the selected op. A page may not hold that drawing, and its card then has to do. */
  private async drawSelected(): Promise<void> {
    const { op } = this.selection;
    if (op === null || !this.stage.hasGraphs || this.stage.has(op)) return;
    await this.unfold({ what: "op", target: op }).catch((error) => this.link.isLive && this.fail(error));
  }

  /** Puts the state on screen, by one load at a time, so keys pressed meanwhile cost the kernel nothing. */
  private render(): Promise<void> {
    this.lastRender = performance.now();
    this.loading ??= this.load().then(() => this.settle());
    return this.loading;
  }

  private async load(): Promise<void> {
    this.setBusy(true);
    this.transport.halt();
    // The caller may have more to set.
    await Promise.resolve();
    if (this.stage.content || !this.link.isLive) {
      const room = this.stage.roomFor(this.state, this.selection.inspector.element);
      this.state = { ...this.state, room };
    }
    for (let loaded = ""; loaded !== keyOf(this.state) && !this.signal.aborted; ) {
      loaded = keyOf(this.state);
      try {
        const content = await contentOf(this.state, this.cache);
        if (loaded === keyOf(this.state) && !this.signal.aborted) this.draw(content);
      } catch (error) {
        this.transport.pause();
        this.fail(error);
      }
    }
    this.loading = null;
  }

  private async settle(): Promise<void> {
    if (this.signal.aborted) return;
    this.onRendered();
    const refitted = this.refit();
    this.setBusy(this.loading !== null);
    await refitted;
  }

  private draw(content: Content): void {
    const { state, viewpoint, frame } = content;
    const { step, mode } = state;
    const old = this.stage.content;
    const oldPicture = this.stage.picture.data;
    const isSameChange = old?.frame.step === step && old.frame.change === frame.change;
    Object.assign(this.element.dataset, { step, mode, change: frame.change, progress: "" });
    this.stage.show(content, isSameChange);
    const picture = this.stage.picture.data;
    const named = viewpoint.input ?? picture?.input ?? (content.picture ? state.input : null);
    this.header.show(frame, mode, hasGraphs(mode) ? named : null, state.hasValues);
    this.list.follow(step);
    this.verdicts.show(step);
    this.notes.show(frame, noticeInPlaceOfGraphs(content), picture?.notes);
    this.transport.markEnds(step === this.neighbour("first"), step === this.neighbour("last"));
    this.startClock(content, old, oldPicture, isSameChange);
    this.shareSoon();
    this.selection.refresh();
    if (old && old.frame.step !== step) this.ahead = step < old.frame.step ? "previous" : "next";
    // Once the step is painted, since the kernel may share its cores with the browser.
    requestAnimationFrame(() => setTimeout(() => this.fetchAhead()));
  }

  /** Plays a new step's morph from its start. After a redraw, the clock goes on from where it stood. */
  private startClock(
    { morph }: Content,
    old: Content | null,
    oldPicture: PictureData | null,
    isSameChange: boolean,
  ): void {
    const { transport } = this;
    const { beats = [], autoplay, input = null } = this.stage.picture.data ?? {};
    const stays = !old || transport.hasAskedForMorph || (isSameChange && old.morph);
    const isNewRun =
      isSameChange && (oldPicture?.input !== input || oldPicture.beats.length !== beats.length);
    let from = transport.time;
    if (!morph) from = 1;
    else if (!stays) from = 0;
    else if (isNewRun) from = Math.min(from, 1);
    const startsRun = autoplay && (!stays || ((!old || isNewRun) && from === 1));
    // A redraw, as for a new room, must not leave the animation standing halfway.
    const resumed = Math.min(transport.target ?? from, isNewRun ? 1 : Infinity);
    let to = stays ? resumed : 1;
    if (startsRun) to = 1 + beats.length;
    if (!morph) transport.pause();
    transport.load(morph?.captions.length ?? 1, beats, from, to);
  }

  private seek(time: number): void {
    const { content, graphs, picture } = this.stage;
    const captions = content?.morph?.captions;
    const caption = captions ? captionAt(time, captions, picture.data?.beats) : (content?.frame.cost ?? "");
    const title = captions ? caption : `${caption} ${content?.frame.unknownCost ?? ""}`.trim();
    if (this.caption.title !== title) {
      this.caption.title = title;
      this.caption.textContent = caption;
    }
    if (!captions) return;
    graphs.seek(Math.min(time, 1));
    picture.seek(time);
    this.element.dataset.progress = `${time}`;
    this.shareSoon();
  }

  private shareSoon(): void {
    clearTimeout(this.sharing);
    this.sharing = setTimeout(() => this.share(), SHARING_MS);
  }

  /** Tells the kernel what is shown, for `viz.export`. */
  private share(): void {
    const shown = shownOf(this.state, this.change);
    const { kept } = this.stage.picture;
    const { time, hasBeats } = this.transport;
    if (Object.keys(kept).length) shown.choices = { ...kept };
    if (time !== 1 || hasBeats) shown.time = time;
    if (!this.signal.aborted) this.link.set("_shown", shown);
  }

  private fetchAhead(): void {
    if (this.loading || this.signal.aborted) return;
    const step = this.neighbour(this.ahead);
    // A failure is shown when that step is really asked for.
    if (step !== this.state.step) contentOf(atStep(this.state, step), this.cache).catch(() => {});
  }

  private readonly idle = async (): Promise<void> => {
    const isWaitedFor = () => this.loading || performance.now() < this.lastRender + QUIET_MS;
    while (this.link.isLive && !this.signal.aborted && isWaitedFor()) await sleep(50);
  };

  private newVerdicts(): Verdicts {
    const events = {
      idle: this.idle,
      go: (step: number) => this.go(step),
      changed: (guilty: Record<number, number>) => {
        this.list.showVerdicts();
        this.set({ guilty: { ...this.state.guilty, ...guilty } });
      },
      showCounterexample: () => this.set(withCounterexample(this.state)),
    };
    return new Verdicts(this.opening.count, this.ask, events, this.signal);
  }

  private newEnds(): Ends {
    const found = () => this.element.classList.remove("hv-listless");
    return new Ends(this.ask, { idle: this.idle, found }, this.signal);
  }

  private newHeader(): Header {
    const { link, opening, ends } = this;
    const themeShown = () => {
      this.share();
      return `${this.root.dataset.theme}`;
    };
    // A download asks about no edition, so that it outlasts a change of a lab's controls.
    const ask: Ask = (kind, args) => link.ask(kind, args);
    return new Header(
      opening.count,
      [ends.badges.first, this.verdicts.alarm, this.verdicts.badge, ends.badges.last],
      link.isLive ? downloadMenu(opening.count, link.get("_formats"), ask, themeShown, this.signal) : null,
      {
        fail: this.fail,
        setMode: (mode) => this.setMode(mode),
        toggleList: () => this.element.classList.toggle("hv-list-toggled"),
        present: () => this.present(),
        search: (query) => this.selection.search(query),
        visitNext: () => this.selection.visitNext().catch(this.fail),
        goToChange: (change) => this.goToChange(change),
        colourBy: (colouring) => this.set({ colouring }),
        inputs: () => this.ask("inputs", {}),
        setInput: (input) => this.set({ input }),
        showValues: (isOn) => this.set(withValues(this.state, isOn)),
      },
      link.isLive,
    );
  }

  private newList(): StepList {
    const list = new StepList(this.opening, this.ask, this.verdicts, {
      fail: this.fail,
      go: (step) => this.go(step),
      showDeclined: (op) => this.jump(op, Math.max(this.opening.count - 1, 0)).catch(this.fail),
    });
    list.surround(this.ends.rows.first, this.ends.rows.last);
    return list;
  }

  private newStage(): Stage {
    return new Stage(
      { ...this.link.get("_shown").choices },
      {
        pick: (target) => this.pick(target),
        close: (op) => this.set({ folds: this.link.isLive ? withClosed(this.state.folds, op) : NO_FOLDS }),
        unfold: () => this.toggleUnfolded(),
        turnTo: (around) => this.set({ textPlace: { around } }),
        seek: (time) => this.transport.scrub(time),
        select: (target) => {
          this.selection.pick({ what: "op", target });
          this.drawSelected();
        },
        chose: () => this.shareSoon(),
        tryOtherInputs: () => this.set({ input: null }),
      },
      this.signal,
    );
  }

  private newSelection(): Selection {
    return new Selection(this.stage.element, this.ask, {
      fail: this.fail,
      jump: (op, step) => this.jump(op, step).catch(this.fail),
      step: () => this.state.step,
      changed: (op) => this.stage.picture.select(op),
      reveal: (op) => this.stage.reveal(op),
    });
  }

  private newTransport(): Transport {
    return new Transport(
      {
        go: (where) => this.go(this.neighbour(where)),
        seek: (time) => this.seek(time),
        animate: () => {
          const isStill = !hasMorph(this.state.mode);
          if (isStill) this.set({ mode: "morph" });
          return isStill;
        },
        carryOn: (direction) => this.carryOn(direction),
      },
      this.signal,
    );
  }

  private assemble(): void {
    const { element, stage, transport } = this;
    const { count, declinedCount } = this.opening;
    stage.element.append(this.selection.inspector.element);
    transport.element.insertBefore(this.caption, transport.element.lastChild);
    transport.element.hidden = !count;
    const body = div("hv-body", this.list.element, stage.element);
    element.append(this.header.element, body, transport.element, this.notes.element);
    element.classList.toggle("hv-listless", !count && !declinedCount);
  }

  private listen(): void {
    const { root, link, signal, stage } = this;
    link.watch("step", () => this.set(atStep(this.state, link.get("step"))), signal);
    link.watch("mode", () => this.set({ mode: link.get("mode") }), signal);
    const observer = new ResizeObserver(() => {
      if (stage.content) this.refit();
    });
    observer.observe(stage.element);
    observer.observe(this.selection.inspector.element);
    signal.addEventListener("abort", () => observer.disconnect());
    bindKeys(root, stepperKeys(this, root), signal);
    const beforeTab = ({ key }: KeyboardEvent) => {
      if (key === "Tab") stage.picture.chooseTabStops();
    };
    root.addEventListener("keydown", beforeTab, { signal });
  }
}

/** What the notes say of text or code that is shown. It is undefined while the graphs are. */
function noticeInPlaceOfGraphs({ state, frame, text, code }: Content): string | undefined {
  if (text) return text.notice;
  if (!code) return undefined;
  return state.mode === "code" ? codeKey(code) : frame.notice;
}
