// A run is longer than its step's morph, so it has a clock of its own. It counts beats: comparisons or rounds.

import { button, clamp, div, fill, html, icon, messageOf, prefersStillness, select } from "../dom";
import type { DrawPicture, Host } from "./picture";
import { Ties } from "./sketch";

export interface Performance {
  parts: (Node | string | false | null | undefined)[];
  noun: string;
  beats: number;
  milliseconds(beat: number): number;
  /** `share` of `beat` has passed. Before the first, `beat` is -1. */
  show(beat: number, share: number): void;
}

export interface Run {
  inputs: { chosen: number; labels: string[] };
  isOnlyStep: boolean;
}

const SPEEDS = ["0.5", "1", "2", "4", "16"];
const SPEED_KEY = "run speed";
const RUN_KEYS: Record<string, number> = { ",": -1, ".": 1 };
/** With no other step to go to, the arrow keys and a clicker move the run. */
const STEP_KEYS: Record<string, number> = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 };

/** A picture that plays a run once the morph has ended, on any of the stepper's inputs. */
export function playing<Data extends Run>(
  perform: (data: Data, ties: Ties) => Performance,
): DrawPicture<Data> {
  return (element, first, host) => {
    const problem = html("div", { class: "hv-problem", role: "alert" });
    const { chosen, labels } = first.inputs;
    const menu = select(
      "The input of the run",
      labels.map((text, index) => [`${index}`, text]),
      (input) => change(Number(input)),
    );
    menu.value = `${chosen}`;
    const chooser = html("label", { class: "hv-playhead-input" }, "Input", menu);
    chooser.hidden = !host.isLive || labels.length < 2;

    const stage = (data: Data) => {
      const ties = new Ties(host);
      const performance = perform(data, ties);
      const playhead = new Playhead(performance, element, host);
      fill(element, ...performance.parts, problem, div("hv-playhead", ...playhead.controls, chooser));
      return { ties, playhead, input: data.inputs.chosen };
    };
    let current = stage(first);
    const change = async (input: number) => {
      try {
        const data = await host.update<Data>({ input });
        if (host.signal.aborted) return;
        fill(problem);
        current.playhead.pause();
        host.light([]);
        current = stage(data);
        current.playhead.startUnasked();
        menu.focus({ preventScroll: true });
      } catch (error) {
        fill(problem, messageOf(error));
        menu.value = `${current.input}`;
      }
    };

    const press = (event: KeyboardEvent) => {
      const direction = RUN_KEYS[event.key] ?? (first.isOnlyStep ? STEP_KEYS[event.key] : undefined);
      const takers = event.key in RUN_KEYS ? "input:not([type=range]), select" : "input, select";
      const isTyping = !event.key.startsWith("Page") && (event.target as Element).matches(takers);
      if (direction && !isTyping && !event.ctrlKey && !event.metaKey) current.playhead.step(direction);
    };
    element.closest<HTMLElement>(".hv")?.addEventListener("keydown", press, { signal: host.signal });
    host.signal.addEventListener("abort", () => current.playhead.pause());
    return {
      seek: ({ progress }) => progress === 1 && current.playhead.startUnasked(),
      select: (op) => current.ties.select(op),
    };
  };
}

class Playhead {
  readonly controls: HTMLElement[];
  private position = 0;
  private target = 0;
  private animation = 0;
  private hasStarted = false;
  private readonly playButton = button(icon("play"), "Play the run", () => this.toggle());
  private readonly scrubber: HTMLInputElement;

  constructor(
    private readonly performance: Performance,
    private readonly sheet: HTMLElement,
    private readonly host: Host,
  ) {
    const { noun, beats } = performance;
    this.scrubber = html("input", {
      type: "range",
      max: beats,
      step: "any",
      "aria-label": "Scrub through the run",
    });
    this.scrubber.addEventListener("input", () => this.jump(this.scrubber.valueAsNumber));
    this.scrubber.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!direction) return;
      event.preventDefault();
      this.step(direction);
    });
    const speed = select(
      "Speed of the run",
      SPEEDS.map((each) => [each, `${each}×`]),
      (value) => host.memory.set(SPEED_KEY, Number(value)),
    );
    speed.value = `${this.speed}`;
    this.controls = [
      html("b", {}, "Run"),
      button(icon("first"), "Back to the start of the run", () => this.jump(0)),
      button(icon("previous"), `Previous ${noun} (,)`, () => this.step(-1)),
      button(icon("next"), `Next ${noun} (.)`, () => this.step(1)),
      this.playButton,
      this.scrubber,
      speed,
    ];
    this.pause();
    this.moveTo(0);
  }

  private get speed(): number {
    return (this.host.memory.get(SPEED_KEY) as number | undefined) ?? 1;
  }

  startUnasked(): void {
    if (!this.hasStarted && !prefersStillness()) this.toggle();
  }

  /** A press during a step's animation finishes that step at once, so that no press is lost. */
  step(direction: number): void {
    const isStepping = this.animation !== 0 && this.playButton.ariaPressed !== "true";
    const from = isStepping ? this.target : this.position;
    const target = clamp(
      direction > 0 ? Math.floor(from) + 1 : Math.ceil(from) - 1,
      0,
      this.performance.beats,
    );
    this.jump(prefersStillness() ? target : from);
    this.runTo(target);
  }

  pause(): void {
    cancelAnimationFrame(this.animation);
    this.animation = 0;
    this.showPlaying(false);
  }

  private toggle(): void {
    const { beats } = this.performance;
    if (this.playButton.ariaPressed === "true") this.pause();
    else {
      this.jump(this.position === beats ? 0 : this.position);
      this.runTo(beats);
      this.showPlaying(beats > 0);
    }
  }

  private jump(position: number): void {
    this.hasStarted = true;
    this.pause();
    this.moveTo(position);
  }

  private runTo(target: number): void {
    let [exact, last] = [this.position, performance.now()];
    const isForward = target > exact;
    const tick = (now: number) => {
      const beat = Math.min(Math.floor(exact), this.performance.beats - 1);
      const stride = (clamp(now - last, 0, 100) * this.speed) / this.performance.milliseconds(beat);
      last = now;
      exact = isForward ? Math.min(exact + stride, target) : Math.max(exact - 2 * stride, target);
      this.moveTo(prefersStillness() ? Math.floor(exact) : exact);
      if (exact === target) this.pause();
      else this.animation = requestAnimationFrame(tick);
    };
    this.target = target;
    if (exact !== target) this.animation = requestAnimationFrame(tick);
  }

  private moveTo(position: number): void {
    const beat = Math.ceil(position) - 1;
    this.position = this.scrubber.valueAsNumber = position;
    this.performance.show(beat, position - beat);
    this.sheet.dataset.position = `${position}`;
  }

  private showPlaying(isPlaying: boolean): void {
    if (this.playButton.ariaPressed !== `${isPlaying}`)
      fill(this.playButton, icon(isPlaying ? "pause" : "play"));
    this.playButton.ariaPressed = `${isPlaying}`;
  }
}
