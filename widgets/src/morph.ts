// Plays the keyframes of hlo_viz/draw/morph.py. A browser test holds the two players equal.

import { clamp } from "./dom";
import type { MorphData } from "./protocol";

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

interface Track {
  rows: number[][];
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
      const shape = element.classList.contains("wire") ? wirePlacer(element) : boxPlacer(element);
      const place = (row: number[]) => {
        element.setAttribute("opacity", `${row[0]}`);
        element.style.display = row[0] === 0 ? "none" : "";
        shape(row);
      };
      return { rows, place, rests: rows.slice(1).map((row, slot) => `${row}` === `${rows[slot]}`) };
    });
  }

  seek({ slot, share }: Moment): void {
    for (const { rows, place, rests } of this.tracks) {
      if (slot !== this.drawnSlot || !rests[slot])
        place(blend(rows[slot] as number[], rows[slot + 1] as number[], share));
    }
    this.drawnSlot = slot;
  }
}

function boxPlacer(element: SVGGElement): (row: number[]) => void {
  const [frame, was, now] = [".frame", ".was", ".now"].map((part) => element.querySelector(part));
  return ([, x, y, width, height, scale, changed = 0]) => {
    element.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    frame?.setAttribute("width", `${width}`);
    frame?.setAttribute("height", `${height}`);
    was?.setAttribute("opacity", `${1 - changed}`);
    now?.setAttribute("opacity", `${changed}`);
  };
}

function wirePlacer(element: SVGGElement): (row: number[]) => void {
  const [line, head] = element.children;
  return ([, ...numbers]) => {
    let [x, y] = numbers as [number, number];
    let path = `M${x} ${y}`;
    for (let index = 2; index < numbers.length; index += 2) {
      const [nextX, nextY] = [numbers[index] as number, numbers[index + 1] as number];
      const middle = (y + nextY) / 2;
      path += `C${x} ${middle} ${nextX} ${middle} ${nextX} ${nextY}`;
      [x, y] = [nextX, nextY];
    }
    line?.setAttribute("d", path);
    head?.setAttribute("d", `M${x} ${y}l-4 -7h8z`);
  };
}
