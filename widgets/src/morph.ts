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

export function locate(progress: number, slots: number): Moment {
  const position = clamp(progress, 0, 1) * slots;
  const slot = Math.min(Math.floor(position), slots - 1);
  const share = position - slot;
  return { slot, share: share * share * (3 - 2 * share), slots, progress };
}

export function blend<Row extends number[]>(start: Row, end: Row, share: number): Row {
  return start.map((value, index) => value + ((end[index] as number) - value) * share) as Row;
}

/** Below this scale, text is a smudge. */
const READABLE = 0.25;

interface Track {
  element: SVGGElement;
  isBox: boolean;
  rows: number[][];
  drawn: number[];
  place(row: number[]): void;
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
      const isBox = !element.classList.contains("wire");
      const shape = isBox ? boxPlacer(element) : wirePlacer(element);
      const [opacity, display] = [setter(element, "opacity"), setter(element, "display")];
      const place = (row: number[]) => {
        opacity(row[0]);
        display(row[0] === 0 ? "none" : "inline");
        shape(row);
      };
      const rests = rows.slice(1).map((row, slot) => `${row}` === `${rows[slot]}`);
      return { element, isBox, rows, drawn: [], place, rests };
    });
  }

  seek({ slot, share }: Moment): void {
    for (const track of this.tracks) {
      if (slot === this.drawnSlot && track.rests[slot]) continue;
      const row = blend(track.rows[slot] as number[], track.rows[slot + 1] as number[], share);
      track.drawn = row.map((value) => Math.round(value * 1000) / 1000);
      track.place(track.drawn);
    }
    this.drawnSlot = slot;
  }

  /** A browser lays text out again whenever its scale changes, which costs more than all the rest. */
  hideUnreadableText([left, top, across, down]: Rect, magnification: number): void {
    for (const { element, isBox, drawn } of this.tracks) {
      if (!isBox) continue;
      const [, x = 0, y = 0, width = 0, height = 0, scale = 1] = drawn;
      const isInSight = x < left + across && x + width > left && y < top + down && y + height > top;
      element.classList.toggle("hv-unread", !isInSight || scale * magnification < READABLE);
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

function boxPlacer(element: SVGGElement): (row: number[]) => void {
  const frame = element.querySelector(".frame");
  const transform = setter(element, "transform");
  const [setWidth, setHeight] = [setter(frame, "width"), setter(frame, "height")];
  const was = setter(element.querySelector(".was"), "opacity");
  const now = setter(element.querySelector(".now"), "opacity");
  return ([, x, y, width, height, scale, changed = 0]) => {
    transform(`translate(${x} ${y}) scale(${scale})`);
    setWidth(width);
    setHeight(height);
    was(1 - changed);
    now(changed);
  };
}

function wirePlacer(element: SVGGElement): (row: number[]) => void {
  const [line, head] = [setter(element.firstElementChild, "d"), setter(element.lastElementChild, "d")];
  return ([, ...numbers]) => {
    let [x, y] = numbers as [number, number];
    let path = `M${x} ${y}`;
    for (let index = 2; index < numbers.length; index += 2) {
      const [nextX, nextY] = [numbers[index] as number, numbers[index + 1] as number];
      const middle = Math.round((y + nextY) * 50) / 100;
      path += `C${x} ${middle} ${nextX} ${middle} ${nextX} ${nextY}`;
      [x, y] = [nextX, nextY];
    }
    line(path);
    head(`M${x} ${y}l-4 -7h8z`);
  };
}
