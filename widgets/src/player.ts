// Plays the marks of hlo_viz/draw/marks/elements.py: morphs and pictures alike. A test holds the two players equal.

import { clamp } from "./dom";
import type { Animation, Behaviour, Track } from "./messages";

export type Chosen = Record<string, number | null>;
type Value = number | string;

const NUMBER = /(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)/;
const POSE = ["x", "y", "scale"];

export function eased(share: number): number {
  const bounded = clamp(share, 0, 1);
  return bounded * bounded * (3 - 2 * bounded);
}

export function blend(from: number, to: number, share: number): number {
  return Math.round((from + (to - from) * share) * 1000) / 1000;
}

/** Whether the reader's choices lie in the ranges for which a mark is shown. */
export function holds(when: Behaviour["when"], chosen: Chosen): boolean {
  return Object.entries(when ?? {}).every(([name, [low, high]]) => {
    const value = chosen[name] ?? -1;
    return low <= value && value <= high;
  });
}

/** An element that changes. */
export class Part {
  /** A group's x, y and scale. */
  readonly pose: number[];
  private readonly values = new Map<string, Value>();
  private isClear: boolean;
  private isChosen = true;
  private hasMoved = false;

  constructor(
    readonly element: SVGElement,
    readonly behaviour: Behaviour,
  ) {
    const numbers = (element.getAttribute("transform") ?? "").split(NUMBER).filter((_, index) => index % 2);
    this.pose = numbers.length ? numbers.map(Number) : [0, 0, 1];
    this.isClear = element.getAttribute("opacity") === "0";
    this.show();
  }

  /** Sets an attribute if its value is new, since each setting restyles the element. */
  set(name: string, value: Value): void {
    if (this.values.get(name) === value) return;
    this.values.set(name, value);
    const { element, pose } = this;
    if (element.tagName === "g" && POSE.includes(name)) {
      pose[POSE.indexOf(name)] = Number(value);
      this.hasMoved = true;
    } else if (name === "text") element.textContent = `${value}`;
    else element.setAttribute(name, `${value}`);
    if (name === "opacity" && this.isClear !== (value === 0)) {
      this.isClear = value === 0;
      this.show();
    }
  }

  /** Writes x, y and scale at once. */
  place(): void {
    const [x, y, scale] = this.pose;
    if (this.hasMoved) this.element.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.hasMoved = false;
  }

  choose(chosen: Chosen): void {
    if (this.isChosen !== holds(this.behaviour.when, chosen)) {
      this.isChosen = !this.isChosen;
      this.show();
    }
    for (const [name, { parts, sums, table }] of Object.entries(this.behaviour.formulas ?? {})) {
      const totals = sums.map(([constant, terms]) =>
        Object.entries(terms).reduce(
          (sum, [choice, factor]) => sum + factor * (chosen[choice] ?? 0),
          constant,
        ),
      );
      const pieces = parts.map(
        (part, index) => part + (index < sums.length ? blend(totals[index] ?? 0, 0, 0) : ""),
      );
      this.set(name, table ? (table[totals[0] ?? 0] ?? "") : pieces.join(""));
    }
    this.place();
  }

  /** Hides the element if it is not chosen, or is fully clear and so must not catch the pointer. */
  private show(): void {
    this.element.style.display = this.isClear || !this.isChosen ? "none" : "";
  }
}

/** Draws an animation, and moves it to any time. */
export class Player {
  readonly parts: Part[];
  private readonly tracks: [Part, string, (time: number) => Value][];

  /** The markup comes from elements.py, which escapes all text. */
  constructor(parent: SVGElement, { markup, behaviours }: Animation) {
    parent.innerHTML = markup;
    const elements = parent.querySelectorAll<SVGElement>("[data-live]");
    this.parts = behaviours.map((behaviour, index) => new Part(elements[index] as SVGElement, behaviour));
    this.tracks = this.parts.flatMap((part) =>
      Object.entries(part.behaviour.tracks ?? {}).map(([name, track]): (typeof this.tracks)[0] => [
        part,
        name,
        reader(track),
      ]),
    );
  }

  seek(time: number): void {
    for (const [part, name, read] of this.tracks) part.set(name, read(time));
    for (const part of this.parts) part.place();
  }

  choose(chosen: Chosen): void {
    for (const part of this.parts) part.choose(chosen);
  }
}

/** A track as a function of time. It looks on from where it last stood, as a run may be very long. */
function reader({ first, changes }: Track): (time: number) => Value {
  let begun = 0;
  let mixer: { begun: number; mix: (share: number) => string } | undefined;
  return (time) => {
    while ((changes[begun]?.[0] ?? Infinity) < time) begun++;
    while ((changes[begun - 1]?.[0] ?? -Infinity) >= time) begun--;
    const [start, end, value] = changes[begun - 1] ?? [0, -Infinity, first];
    if (time >= end) return value;
    const old = changes[begun - 2]?.[2] ?? first;
    const share = eased((time - start) / (end - start));
    if (typeof value === "number") return blend(Number(old), value, share);
    if (mixer?.begun !== begun) mixer = { begun, mix: between(`${old}`, value) };
    return mixer.mix(share);
  };
}

/** Blends the numbers in which two strings differ. A morph's path may have thousands. */
function between(old: string, value: string): (share: number) => string {
  const [from, to] = [old.split(NUMBER), value.split(NUMBER)];
  const moving: [lead: string, start: number, end: number][] = [];
  let rest = "";
  for (const [index, piece] of to.entries()) {
    if (index % 2 && from[index] !== piece) {
      moving.push([rest, Number(from[index]), Number(piece)]);
      rest = "";
    } else rest += piece;
  }
  return (share) => {
    let mixed = "";
    for (const [lead, start, end] of moving) mixed += lead + blend(start, end, share);
    return mixed + rest;
  };
}
