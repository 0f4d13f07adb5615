import { div, fill, prefersStillness } from "./dom";
import { highlight } from "./inspector";
import { locate } from "./morph";
import type { Frame, MorphData } from "./protocol";
import { Stage, type StageEvents } from "./stage";

const SLOT_MS = 900;
const REST_MS = 350;

/** The explorer's graphs: a still picture, or a morph that plays once under its captions. */
export class Screen {
  readonly stage: Stage;
  readonly element: HTMLElement;
  private readonly caption = div("hv-caption");
  private animation = 0;

  constructor(events: StageEvents, signal: AbortSignal) {
    this.stage = new Stage(events, signal);
    this.element = div("hv-screen", this.stage.element, this.caption);
    signal.addEventListener("abort", () => this.stop());
  }

  show(frame: Frame, keepsCamera: boolean): void {
    this.stop();
    this.stage.show(frame.panes, null, keepsCamera);
  }

  play(frame: Frame, morph: MorphData, onEnd: () => void): void {
    this.stop();
    this.stage.show(frame.panes, morph, false);
    const slots = morph.captions.length;
    let [elapsed, last] = [0, performance.now()];
    const tick = (now: number) => {
      // A long frame slows the morph down, where it would otherwise skip most of it.
      elapsed += Math.min(Math.max(now - last, 0), 100);
      last = now;
      const passed = Math.min(elapsed / SLOT_MS, slots);
      const moment = locate((prefersStillness() ? Math.floor(passed) : passed) / slots, slots);
      const caption = morph.captions[moment.slot];
      if (this.caption.textContent !== caption) fill(this.caption, caption);
      this.stage.seek(moment);
      this.element.dataset.progress = `${moment.progress}`;
      if (elapsed < slots * SLOT_MS + REST_MS) this.animation = requestAnimationFrame(tick);
      else onEnd();
    };
    tick(last);
  }

  /** Says whether the op has a box of its own to light. */
  light(op: number | null): boolean {
    highlight(this.stage.element, "hv-lit", op === null ? [] : [op]);
    return this.stage.element.querySelector(".hv-lit:is(.op, .holder)") !== null;
  }

  stop(): void {
    cancelAnimationFrame(this.animation);
    fill(this.caption);
    delete this.element.dataset.progress;
  }
}
