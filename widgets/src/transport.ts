import { button, clamp, div, fill, html, icon, prefersStillness, select } from "./dom";

export interface TransportEvents {
  go(where: "first" | "previous" | "next" | "last"): void;
  /** The user wants to see the morph. */
  animate(): void;
  seek(progress: number): void;
  /** Moves on to the neighbouring step, if there is one. */
  carryOn(direction: number): boolean;
}

const SLOT_MS = 1000;
const REST_MS = 700;
const TICKS = 1000;

/** The clock of a morph, and its buttons. */
export class Transport {
  readonly element: HTMLElement;
  progress = 1;
  private slots = 1;
  /** 1 or -1 while playing through the steps. */
  private direction = 0;
  private speed = 1;
  private animation = 0;
  private readonly playButton = button(icon("play"), "Play (Space)", () => this.toggle(1));
  private readonly reverseButton = button(icon("reverse"), "Play backwards (R)", () => this.toggle(-1));
  private readonly scrubber = html("input", {
    type: "range",
    class: "hv-scrubber",
    max: TICKS,
    "aria-label": "Scrub through this step",
  });
  private readonly steppers: HTMLButtonElement[];

  constructor(
    private readonly events: TransportEvents,
    signal: AbortSignal,
  ) {
    const labels = {
      first: "First step (Home)",
      previous: "Previous step (←)",
      next: "Next step (→)",
      last: "Last step (End)",
    };
    const places = ["first", "previous", "next", "last"] as const;
    this.steppers = places.map((where) => button(icon(where), labels[where], () => events.go(where)));
    const speeds = ["0.25", "0.5", "1", "2", "4"].map((speed): [string, string] => [speed, `${speed}×`]);
    const speed = select("Speed", speeds, (value) => {
      this.speed = Number(value);
    });
    speed.value = "1";
    this.scrubber.addEventListener("input", () => this.scrub(this.scrubber.valueAsNumber / TICKS));
    this.element = div(
      "hv-transport",
      ...this.steppers,
      this.reverseButton,
      this.playButton,
      this.scrubber,
      speed,
    );
    signal.addEventListener("abort", () => this.pause());
  }

  private get isMoving(): boolean {
    return this.animation !== 0;
  }

  /** Not `disabled`, which would drop the keyboard focus out of the widget. */
  markEnds(isFirst: boolean, isLast: boolean): void {
    for (const [index, each] of this.steppers.entries())
      each.ariaDisabled = `${index < 2 ? isFirst : isLast}`;
  }

  /** A morph is on the stage: play it, or stand at `progress`. */
  load(slots: number, start: "play" | number): void {
    this.slots = slots;
    this.halt();
    if (this.direction)
      this.run(this.direction, typeof start === "number" ? start : Number(this.direction < 0));
    else if (start === "play" && !prefersStillness()) this.run(1, 0);
    else this.moveTo(start === "play" ? 1 : start);
  }

  toggle(direction: number): void {
    const wasRunning = this.direction === direction || (this.isMoving && !this.direction && direction > 0);
    this.pause();
    if (wasRunning) return;
    this.direction = direction;
    const end = Number(direction > 0);
    this.run(direction, this.progress === end ? 1 - end : this.progress);
    this.events.animate();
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
  }

  scrub(progress: number): void {
    this.pause();
    this.moveTo(progress);
    this.events.animate();
  }

  private run(direction: number, from: number): void {
    let [position, rested, last] = [from, 0, performance.now()];
    const tick = (now: number) => {
      // A long frame slows the animation down, where it would otherwise skip most of it.
      const elapsed = clamp(now - last, 0, 100) * this.speed;
      last = now;
      position = clamp(position + (direction * elapsed) / (SLOT_MS * this.slots), 0, 1);
      const hasEnded = position === Number(direction > 0);
      rested += hasEnded ? elapsed : 0;
      const isDone = hasEnded && (!this.direction || rested >= REST_MS);
      this.animation = isDone ? 0 : requestAnimationFrame(tick);
      const whole = direction > 0 ? Math.floor : Math.ceil;
      this.moveTo(prefersStillness() ? whole(position * this.slots) / this.slots : position);
      if (isDone && !(this.direction && this.events.carryOn(direction))) this.pause();
    };
    this.animation = requestAnimationFrame(tick);
    this.moveTo(from);
    this.showButtons();
  }

  private moveTo(progress: number): void {
    this.progress = progress;
    this.scrubber.valueAsNumber = progress * TICKS;
    this.events.seek(progress);
  }

  private showButtons(): void {
    const isForward = this.direction > 0 || (this.isMoving && !this.direction);
    // Swapping an icon between press and release would swallow the click.
    for (const [each, isOn, name] of [
      [this.playButton, isForward, "play"],
      [this.reverseButton, this.direction < 0, "reverse"],
    ] as const) {
      if (each.ariaPressed !== `${isOn}`) fill(each, icon(isOn ? "pause" : name));
      each.ariaPressed = `${isOn}`;
    }
  }
}
