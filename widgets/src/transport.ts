import { button, clamp, div, fill, html, icon, prefersStillness, select } from "./dom";
import type { Beat } from "./messages";

export type Direction = "first" | "previous" | "next" | "last";

export interface TransportEvents {
  go(where: Direction): void;
  /** The user wants to see the morph. Says whether that has to be loaded first. */
  animate(): boolean;
  seek(time: number): void;
  /** Moves on to the neighbouring change or step, if there is one. */
  carryOn(direction: number): boolean;
}

const SLOT_MS = 1000;
const REST_MS = 700;
const TICKS = 1000;
/** How much of the scrubber the morph has, where a run follows it. */
const MORPH_SHARE = 0.25;
const STEP_LABELS = {
  first: "First step (Home)",
  previous: "Previous step (←)",
  next: "Next step (→)",
  last: "Last step (End)",
};

/** The clock, and its buttons. A step's morph plays from time 0 to 1, and each beat of its picture adds 1. */
export class Transport {
  readonly element: HTMLElement;
  time = 1;
  /** Where the clock is going, or was going when a load halted it. Null once it rests. */
  target: number | null = null;
  /** The user has played or scrubbed, so the next load starts where the clock stands. */
  hasAskedForMorph = false;
  private slots = 1;
  private beats: Beat[] = [];
  /** 1 or -1 while playing through the steps. */
  private direction = 0;
  private isNudging = false;
  private speed = 1;
  private animation = 0;
  private readonly playButton = button(icon("play"), "Play (Space)", () => this.toggle(1));
  private readonly reverseButton = button(icon("reverse"), "Play backwards (R)", () => this.toggle(-1));
  private readonly scrubber = html("input", {
    type: "range",
    class: "hv-scrubber",
    max: TICKS,
    step: "any",
    "aria-label": "Scrub through this step",
  });
  private readonly steppers = (Object.keys(STEP_LABELS) as Direction[]).map((where) =>
    button(icon(where), STEP_LABELS[where], () => this.events.go(where)),
  );
  private readonly nudgers = [
    button(icon("minus"), "One move of the run back (,)", () => this.nudge(-1)),
    button(icon("plus"), "One move of the run on (.)", () => this.nudge(1)),
  ];

  constructor(
    private readonly events: TransportEvents,
    signal: AbortSignal,
  ) {
    const speeds = ["0.25", "0.5", "1", "2", "4", "16"].map((speed): [string, string] => [
      speed,
      `${speed}×`,
    ]);
    const speed = select("Speed", speeds, (value) => {
      this.speed = Number(value);
    });
    speed.value = "1";
    this.scrubber.addEventListener("input", () => {
      const share = this.scrubber.valueAsNumber / TICKS;
      const split = this.morphShare;
      const time = share <= split ? share / split : 1 + ((share - split) / (1 - split)) * this.beats.length;
      this.scrub(Math.round(time * 1000) / 1000);
    });
    this.playButton.classList.add("hv-play");
    this.element = div(
      "hv-transport",
      ...this.steppers,
      this.reverseButton,
      this.playButton,
      this.scrubber,
      ...this.nudgers,
      speed,
    );
    signal.addEventListener("abort", () => this.pause());
  }

  get hasBeats(): boolean {
    return this.beats.length > 0;
  }

  private get end(): number {
    return 1 + this.beats.length;
  }

  private get morphShare(): number {
    return this.hasBeats ? MORPH_SHARE : 1;
  }

  private get isPlayingForwards(): boolean {
    return this.direction > 0 || (this.animation !== 0 && !this.direction && !this.isNudging);
  }

  /** Dims the buttons that lead past an end. `disabled` would drop the focus out of the widget. */
  markEnds(isFirst: boolean, isLast: boolean): void {
    for (const [index, each] of this.steppers.entries()) {
      each.ariaDisabled = `${index < 2 ? isFirst : isLast}`;
      each.hidden = isFirst && isLast;
    }
  }

  /** A step is on screen. Unless the steps are being played through, it goes from one time to another. */
  load(slots: number, beats: Beat[], from: number, to: number): void {
    this.slots = slots;
    this.beats = beats;
    this.hasAskedForMorph = false;
    this.scrubber.dataset.beats = `${beats.length}`;
    for (const each of this.nudgers) each.hidden = !this.hasBeats;
    this.halt();
    this.target = null;
    const [start, stop] = [Math.min(from, this.end), Math.min(to, this.end)];
    if (this.direction > 0) this.run(start, this.end);
    else if (this.direction) this.run(start || 1, 0);
    else if (start < stop && !prefersStillness()) this.run(start, stop);
    else this.moveTo(start < stop ? 1 : start);
  }

  toggle(direction: number): void {
    const wasRunning = direction > 0 ? this.isPlayingForwards : this.direction < 0;
    this.pause();
    this.target = null;
    if (wasRunning) return;
    this.direction = direction;
    const [start, end] = direction > 0 ? [0, this.end] : [this.end, 0];
    this.run(this.time === end ? start : this.time, end);
    if (this.events.animate()) this.hasAskedForMorph = true;
  }

  /** Plays one beat. A press during one finishes it at once, so that no press is lost. */
  nudge(direction: number): void {
    const pending = this.isNudging ? this.target : null;
    const from = Math.max(pending ?? this.time, 1);
    const target = clamp(direction > 0 ? Math.floor(from) + 1 : Math.ceil(from) - 1, 1, this.end);
    this.scrub(prefersStillness() ? target : from);
    this.isNudging = true;
    this.run(this.time, target);
  }

  pause(): void {
    this.direction = 0;
    this.halt();
    this.showButtons();
  }

  /** Stops the clock while another step loads. Playing goes on when that is done. */
  halt(): void {
    cancelAnimationFrame(this.animation);
    this.animation = 0;
    this.isNudging = false;
  }

  scrub(time: number): void {
    this.pause();
    this.target = null;
    this.moveTo(time);
    if (this.events.animate()) this.hasAskedForMorph = true;
  }

  private run(from: number, to: number): void {
    let time = from;
    let rested = 0;
    let last = performance.now();
    const whole = to > from ? Math.floor : Math.ceil;
    const tick = (now: number) => {
      // A long frame slows the animation down, where it would otherwise skip most of it.
      const elapsed = clamp(now - last, 0, 100) * this.speed;
      const stride = elapsed / (this.beats[Math.floor(time) - 1]?.milliseconds ?? SLOT_MS * this.slots);
      last = now;
      time = to > from ? Math.min(time + stride, to) : Math.max(time - stride, to);
      if (time === to) rested += elapsed;
      const isDone = time === to && (!this.direction || rested >= REST_MS);
      this.animation = isDone ? 0 : requestAnimationFrame(tick);
      if (isDone) this.target = null;
      const parts = time > 1 ? 1 : this.slots;
      this.moveTo(prefersStillness() ? whole(time * parts) / parts : time);
      if (!isDone) return;
      const carriesOn = this.direction !== 0 && this.events.carryOn(this.direction);
      if (!carriesOn) this.pause();
    };
    this.target = to;
    this.animation = requestAnimationFrame(tick);
    this.moveTo(from);
    this.showButtons();
  }

  private moveTo(time: number): void {
    const split = this.morphShare;
    this.time = time;
    this.scrubber.valueAsNumber =
      TICKS * (time <= 1 ? time * split : split + ((time - 1) / this.beats.length) * (1 - split));
    this.events.seek(time);
  }

  private showButtons(): void {
    // Swapping an icon between press and release would swallow the click.
    for (const [each, isOn, name] of [
      [this.playButton, this.isPlayingForwards, "play"],
      [this.reverseButton, this.direction < 0, "reverse"],
    ] as const) {
      if (each.ariaPressed !== `${isOn}`) fill(each, icon(isOn ? "pause" : name));
      each.ariaPressed = `${isOn}`;
    }
  }
}

/** The caption of the morph's stage, or the picture's beat, that is playing at this time. */
export function captionAt(time: number, captions: string[], beats: Beat[] = []): string {
  if (time > 1) return beats[Math.ceil(time) - 2]?.caption ?? "";
  const slot = Math.min(Math.floor(time * captions.length), captions.length - 1);
  const counter = captions.length > 1 ? `${slot + 1}/${captions.length}  ` : "";
  return counter + captions[slot];
}
