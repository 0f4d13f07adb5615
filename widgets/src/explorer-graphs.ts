import { clamp, div, fill, prefersStillness } from "./dom";
import { Graphs, type GraphsEvents } from "./graphs";
import { highlight } from "./inspector";
import type { Frame, MorphData } from "./messages";
import { captionAt } from "./transport";

const SLOT_MS = 900;
const REST_MS = 350;

/** The explorer's graphs: a still picture, or a morph that plays once under its captions. */
export class ExplorerGraphs {
  readonly graphs: Graphs;
  readonly element: HTMLElement;
  private readonly caption = div("hv-caption");
  private animation = 0;

  constructor(events: GraphsEvents, signal: AbortSignal) {
    this.graphs = new Graphs(events, signal);
    this.element = div("hv-screen", this.graphs.element, this.caption);
    signal.addEventListener("abort", () => this.stop());
  }

  show(frame: Frame, keepsCamera: boolean): void {
    this.stop();
    this.graphs.show(frame.panes, null, keepsCamera);
  }

  play(frame: Frame, morph: MorphData, onEnd: () => void): void {
    this.stop();
    this.graphs.show(frame.panes, morph, false);
    const slots = morph.captions.length;
    let elapsed = 0;
    let last = performance.now();
    const tick = (now: number) => {
      // A long frame slows the morph down, where it would otherwise skip most of it.
      elapsed += clamp(now - last, 0, 100);
      last = now;
      const passed = Math.min(elapsed / SLOT_MS, slots);
      const time = (prefersStillness() ? Math.floor(passed) : passed) / slots;
      const caption = captionAt(time, morph.captions);
      if (this.caption.textContent !== caption) fill(this.caption, caption);
      this.graphs.seek(time);
      this.element.dataset.progress = `${time}`;
      if (elapsed < slots * SLOT_MS + REST_MS) this.animation = requestAnimationFrame(tick);
      else onEnd();
    };
    tick(last);
  }

  /** Lights an op, and says whether it has a box of its own. */
  light(op: number | null): boolean {
    highlight(this.graphs.element, "hv-lit", op === null ? [] : [op]);
    return this.graphs.element.querySelector(".hv-lit:is(.op, .holder)") !== null;
  }

  stop(): void {
    cancelAnimationFrame(this.animation);
    fill(this.caption);
    delete this.element.dataset.progress;
  }
}
