import { div, fill, messageOf } from "./dom";
import { downloadMenu } from "./downloads";
import { Header } from "./header";
import { highlight } from "./inspector";
import { bindKeys } from "./keys";
import { Library } from "./library";
import { ListingView } from "./listing";
import { locate } from "./morph";
import { Notes } from "./notes";
import { Easel } from "./pictures/easel";
import type {
  Ask,
  Folds,
  Frame,
  Input,
  Link,
  Listing,
  Mode,
  MorphData,
  Opening,
  Sight,
  Target,
} from "./protocol";
import { Selection } from "./selection";
import { busySwitch, togglePresenting } from "./shell";
import { Stage } from "./stage";
import { StepList } from "./steplist";
import { Transport } from "./transport";
import { Verdicts } from "./verdicts";

interface Content {
  frame: Frame;
  morph: MorphData | null;
  text: Listing | null;
  picture: unknown;
}

const NO_FOLDS: Folds = { revealed: [], closed: [] };
/** Checking waits this long after a key press, because the kernel answers one thing at a time. */
const QUIET_MS = 250;

/**
 * Steps through one trace. The `step` and `mode` traits, `folds` and `input` say what should be on
 * screen, and `render` alone brings that about, so no order of events can leave a wrong picture.
 */
export class Stepper {
  readonly element: HTMLElement;
  private readonly setBusy: (isBusy: boolean) => void;
  private readonly opening: Opening;
  private readonly ask: Ask;
  private readonly library: Library;
  private readonly verdicts: Verdicts;
  private readonly header: Header;
  private readonly list: StepList;
  private readonly stage: Stage;
  private readonly easel: Easel;
  private readonly selection: Selection;
  private readonly transport: Transport;
  private readonly notes: Notes;
  private readonly listing = new ListingView((target) => this.pick({ what: "op", target }));
  private readonly caption = div("hv-caption");
  private readonly views = div("hv-views");
  private folds = NO_FOLDS;
  private input: Input = null;
  private shown: { step: number; mode: Mode; morph: MorphData | null } | null = null;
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
    private readonly memory: Map<string, unknown>,
    private readonly signal: AbortSignal,
    private readonly onRendered: () => void,
  ) {
    this.opening = link.get<Opening>("_opening");
    const { edition, count, frame } = this.opening;
    const fail = (error: unknown) => this.fail(error);
    const go = (step: number) => this.go(step);
    const jump = (op: number, step?: number) => this.jump(op, step).catch(fail);
    this.ask = (kind, args) => link.ask(kind, { edition, ...args });
    this.library = new Library(this.ask);
    this.library.keep("frame", this.sight(frame.step), Promise.resolve(frame));
    this.verdicts = new Verdicts(
      count,
      this.ask,
      {
        go,
        changed: () => this.list.showVerdicts(),
        idle: () => this.idle(),
        showCounterexample: () => this.setInput("counterexample"),
      },
      signal,
    );
    const current = () => ({ step: this.step, theme: `${root.dataset.theme}` });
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
        inputs: () => this.ask("inputs"),
        setInput: (input) => this.setInput(input),
      },
    );
    this.list = new StepList(this.opening, this.ask, this.verdicts, {
      go,
      fail,
      showDeclined: (op) => jump(op, Math.max(count - 1, 0)),
    });
    const close = (op: number) => this.refold({ ...this.folds, closed: [...this.folds.closed, op] });
    this.stage = new Stage(
      { pick: (target) => this.pick(target), close: link.isLive ? close : undefined },
      signal,
    );
    this.easel = new Easel(signal);
    this.selection = new Selection(this.views, this.ask, {
      jump,
      fail,
      step: () => this.step,
      changed: (op) => this.easel.picture.select?.(op),
    });
    this.transport = new Transport(
      {
        go: (where) => this.go(this.neighbour(where)),
        animate: () => this.animate(),
        seek: (progress) => this.seek(progress),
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
    this.notes = new Notes(this.verdicts.panel);
    this.views.append(
      this.easel.element,
      this.stage.element,
      this.listing.element,
      this.selection.inspector.element,
    );
    const body = div("hv-body", this.list.element, this.views);
    this.element = div(
      "hv-stepper",
      this.header.element,
      body,
      this.caption,
      this.transport.element,
      this.notes.element,
    );
    this.setBusy = busySwitch(this.element);
    this.element.classList.toggle("hv-listless", !count && !this.opening.declinedCount);
    link.watch("step", () => this.turn(), signal);
    link.watch("mode", () => this.render(), signal);
    this.bindKeys();
    this.render();
    this.verdicts.collect();
  }

  private get step(): number {
    return this.link.get<number>("step");
  }

  private get mode(): Mode {
    const mode = this.link.get<Mode>("mode");
    return this.opening.count || mode === "text" ? mode : "compare";
  }

  private sight(step: number): Sight {
    return { step, folds: this.folds, input: this.input };
  }

  private neighbour(where: "first" | "previous" | "next" | "last"): number {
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

  /** What was opened, and a counterexample, belong to the step that is left. */
  private turn(): void {
    this.folds = { ...this.folds, revealed: [] };
    if (this.input === "counterexample") this.input = null;
    this.render();
  }

  private setInput(input: Input): void {
    this.input = input;
    if (this.mode === "text") this.link.set("mode", "compare");
    this.render();
  }

  private refold(folds: Folds): void {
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
    const folds = await this.ask<Folds>("unfold", { step, folds: this.folds, ...target });
    if (step === this.step) this.refold(folds);
  }

  private async jump(op: number, step = this.step): Promise<void> {
    this.go(step);
    if (this.link.isLive) await this.unfold({ what: "op", target: op });
    this.sought = op;
    await this.render();
  }

  private async content(step: number, mode: Mode, sight = this.sight(step)): Promise<Content> {
    const [frame, morph, text] = await Promise.all([
      this.library.frame(sight),
      mode === "morph" || mode === "picture" ? this.library.morph(sight) : null,
      mode === "text" ? this.library.text(step) : null,
    ]);
    const picture =
      mode === "picture" && frame.picture && (await this.library.picture(step).catch((error) => error));
    return { frame, morph, text, picture };
  }

  /** One load at a time: keys that are pressed meanwhile cost the kernel nothing. */
  private async render(): Promise<void> {
    this.lastRender = performance.now();
    if (this.isLoading) return;
    this.isLoading = true;
    this.setBusy(true);
    this.transport.halt();
    const wanted = () => JSON.stringify([this.sight(this.step), this.mode]);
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
    this.fetchAhead();
  }

  private draw({ frame, morph, text, picture }: Content): void {
    const { step, mode, shown } = this;
    const isSameStep = shown?.step === step;
    if (shown && !isSameStep) this.isGoingBack = step < shown.step;
    this.shown = { step, mode, morph };
    Object.assign(this.element.dataset, { step, mode, progress: "" });
    this.header.show(frame, mode, this.input);
    this.list.follow(step);
    this.verdicts.show(step);
    this.notes.show(frame, text?.notice);
    this.transport.markEnds(step === this.neighbour("first"), step === this.neighbour("last"));
    if (text) this.listing.show(text);
    else this.stage.show(frame.panes, morph, isSameStep);
    if (mode !== "picture") this.easel.clear();
    else if (!isSameStep || shown?.mode !== mode) this.showPicture(frame, picture);
    const stays = !shown || this.keepsProgress || (isSameStep && shown.morph);
    this.keepsProgress = false;
    if (!morph) this.transport.pause();
    this.transport.load(morph?.captions.length ?? 1, !morph ? 1 : stays ? this.transport.progress : "play");
    if (this.sought === null) this.selection.refresh();
    else {
      this.selection.pick({ what: "op", target: this.sought });
      (text ? this.listing : this.stage).reveal(this.sought);
    }
    this.sought = null;
  }

  private showPicture({ step, picture }: Frame, data: unknown): void {
    this.easel.show(picture, data, {
      isLive: this.link.isLive,
      memory: this.memory,
      light: (ops) => highlight(this.stage.element, "hv-lit", ops),
      reveal: (op) => this.stage.reveal(op),
      seek: (progress) => this.transport.scrub(progress),
      update: (options) => this.ask("picture", { step, options }),
    });
  }

  private seek(progress: number): void {
    const captions = this.shown?.morph?.captions;
    if (!captions) return;
    const moment = locate(progress, captions.length);
    const caption = `${captions.length > 1 ? `${moment.slot + 1}/${captions.length}  ` : ""}${captions[moment.slot]}`;
    if (this.caption.textContent !== caption) fill(this.caption, caption);
    this.stage.seek(moment);
    this.easel.picture.seek?.(moment);
    this.element.dataset.progress = `${progress}`;
  }

  private fetchAhead(): void {
    const step = this.neighbour(this.isGoingBack ? "previous" : "next");
    if (step === this.step || this.input === "counterexample") return;
    const sight = { ...this.sight(step), folds: { ...this.folds, revealed: [] } };
    // A failure is shown when that step is really asked for.
    this.content(step, this.mode, sight).catch(() => {});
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
    const go = (where: "first" | "previous" | "next" | "last") => () => this.go(this.neighbour(where));
    const switchTo = (mode: Mode) => () => this.link.set("mode", mode);
    const actions = {
      ArrowRight: go("next"),
      ArrowDown: go("next"),
      PageDown: go("next"),
      ArrowLeft: go("previous"),
      ArrowUp: go("previous"),
      PageUp: go("previous"),
      Home: go("first"),
      End: go("last"),
      " ": () => this.opening.count && this.transport.toggle(1),
      r: () => this.opening.count && this.transport.toggle(-1),
      1: switchTo("compare"),
      2: switchTo("morph"),
      3: switchTo("text"),
      4: switchTo("picture"),
      v: () => this.header.toggleValues(),
      f: () => togglePresenting(this.root).catch((error) => this.fail(error)),
      "/": () => this.header.search.focus(),
      "+": () => this.stage.zoom(1.25),
      "=": () => this.stage.zoom(1.25),
      "-": () => this.stage.zoom(0.8),
      0: () => this.stage.fitWhole(),
      Escape: () => this.selection.pick(null),
    };
    bindKeys(this.root, actions, this.signal);
  }
}
