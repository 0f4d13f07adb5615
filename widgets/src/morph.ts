// Plays the keyframes of hlo_viz/draw/morph.py. A browser test holds the two players equal.

import { clamp } from "./dom";
import type { MorphData, Rect } from "./protocol";

export interface Moment {
  /** The index of the caption that is playing, and the eased share of it that has passed. */
  slot: number;
  share: number;
  slots: number;
  /** From 0 before the step to 1 after it. */
  progress: number;
}

export function eased(share: number): number {
  return share * share * (3 - 2 * share);
}

export function locate(progress: number, slots: number): Moment {
  const position = clamp(progress, 0, 1) * slots;
  const slot = Math.min(Math.floor(position), slots - 1);
  return { slot, share: eased(position - slot), slots, progress };
}

export function blend<Row extends number[]>(start: Row, end: Row, share: number): Row {
  return start.map((value, index) => value + ((end[index] as number) - value) * share) as Row;
}

/** Below this scale, text and arrowheads are smudges. */
const READABLE = 0.25;
/** How far a badge, a port's number or an arrowhead sticks out. */
const OVERHANG = 12;

type Box = [
  opacity: number,
  x: number,
  y: number,
  width: number,
  height: number,
  scale: number,
  changed: number,
];

interface Shape {
  place(row: number[]): void;
  /** Where the small parts are, and their scale. */
  detail(row: number[]): [Rect, number];
  placeDetail(row: number[]): void;
}

interface Track {
  element: SVGGElement;
  shape: Shape;
  fade(opacity: number): void;
  rows: number[][];
  drawn: number[];
  /** For each slot, whether nothing changes in it. */
  rests: boolean[];
}

export class MorphPlayer {
  private readonly tracks: Track[];
  private drawnSlot = -1;

  /** `scene` holds `data.markup`. */
  constructor(scene: SVGGElement, data: MorphData) {
    this.tracks = data.tracks.map((rows, index) => {
      const element = scene.children[index] as SVGGElement;
      const shape = element.classList.contains("wire") ? wire(element) : box(element);
      const [opacity, display] = [setter(element, "opacity"), setter(element, "display")];
      const fade = (value: number) => {
        opacity(value);
        display(value === 0 ? "none" : "inline");
      };
      const rests = rows.slice(1).map((row, slot) => `${row}` === `${rows[slot]}`);
      return { element, shape, fade, rows, drawn: rows[0] as number[], rests };
    });
  }

  seek({ slot, share }: Moment): void {
    for (const track of this.tracks) {
      if (slot === this.drawnSlot && track.rests[slot]) continue;
      const row = blend(track.rows[slot] as number[], track.rows[slot + 1] as number[], share);
      track.drawn = row.map((value) => Math.round(value * 1000) / 1000);
      track.fade(track.drawn[0] as number);
      track.shape.place(track.drawn);
    }
    this.drawnSlot = slot;
  }

  /** Leaves out the small parts that nobody can see: text is laid out again whenever its scale changes. */
  showDetail([left, top, across, down]: Rect, magnification: number): void {
    for (const { element, shape, drawn } of this.tracks) {
      const [[x, y, width, height], scale] = shape.detail(drawn);
      const distance = Math.max(x - left - across, left - x - width, y - top - down, top - y - height);
      const isSeen = distance < OVERHANG && scale * magnification >= READABLE;
      element.classList.toggle("hv-outline", !isSeen);
      if (isSeen) shape.placeDetail(drawn);
    }
  }
}

/** Setting an attribute restyles its element, even if the value is the same. */
function setter(element: Element | null | undefined, name: string): (value: unknown) => void {
  let current: unknown;
  return (value) => {
    if (value !== current) element?.setAttribute(name, `${value}`);
    current = value;
  };
}

function box(element: SVGGElement): Shape {
  const frame = element.querySelector(".frame");
  const transform = setter(element, "transform");
  const [setWidth, setHeight] = [setter(frame, "width"), setter(frame, "height")];
  const was = setter(element.querySelector(".was"), "opacity");
  const now = setter(element.querySelector(".now"), "opacity");
  return {
    place([, x, y, width, height, scale]: Box) {
      transform(`translate(${x} ${y}) scale(${scale})`);
      setWidth(width);
      setHeight(height);
    },
    detail: ([, x, y, width, height, scale]: Box) => [[x, y, width, height], scale],
    placeDetail([, , , , , , changed]: Box) {
      was(1 - changed);
      now(changed);
    },
  };
}

function wire(element: SVGGElement): Shape {
  const [line, head] = [setter(element.firstElementChild, "d"), setter(element.lastElementChild, "d")];
  const tip = (row: number[]) => row.slice(-2) as [number, number];
  return {
    place([, ...numbers]) {
      let [x, y] = numbers as [number, number];
      let path = `M${x} ${y}`;
      for (let index = 2; index < numbers.length; index += 2) {
        const [nextX, nextY] = [numbers[index] as number, numbers[index + 1] as number];
        const middle = Math.round((y + nextY) * 50) / 100;
        path += `C${x} ${middle} ${nextX} ${middle} ${nextX} ${nextY}`;
        [x, y] = [nextX, nextY];
      }
      line(path);
    },
    detail: (row) => [[...tip(row), 0, 0], 1],
    placeDetail: (row) => head(`M${tip(row).join(" ")}l-4 -7h8z`),
  };
}
