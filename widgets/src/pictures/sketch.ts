// What the pictures draw with.

import { type Attributes, type Child, clamp, div, svg } from "../dom";
import { eased, type Moment } from "../morph";
import type { Host } from "./picture";

/** The width of a monospaced character, as a share of the font's size. */
export const CHARACTER = 0.602;
const SMALLEST_SCALE = 0.55;

/** Eases from 0 to 1 while `time` goes from `start` to `end`. */
export function ramp(time: number, start: number, end: number): number {
  return eased(clamp((time - start) / (end - start), 0, 1));
}

export function mix(from: number, to: number, share: number): number {
  return from + (to - from) * share;
}

/** Counts the stages that have played. The morph's last slot, which erases the old op, is one more. */
export function stageTime({ progress }: Moment, stages: number): number {
  return progress * (stages + 1);
}

export function set(element: Element, attributes: Record<string, string | number>): void {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
}

/** What is fully clear must not catch the pointer either. */
export function setOpacity(element: SVGElement, opacity: number): void {
  element.setAttribute("opacity", `${opacity}`);
  element.style.display = opacity ? "" : "none";
}

/** A wire that leaves and arrives upright. */
export function curve(x0: number, y0: number, x1: number, y1: number): string {
  const middle = (y0 + y1) / 2;
  return `M${x0} ${y0}C${x0} ${middle} ${x1} ${middle} ${x1} ${y1}`;
}

/** Leaves the text node alone if it is right already, as it is on most frames. */
export function write(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** The largest font, up to `size`, in which `characters` fit in `width`. */
export function fitting(characters: number, width: number, size: number): number {
  return Math.min(size, width / (CHARACTER * Math.max(characters, 1)));
}

export function label(x: number, y: number, size: number, attributes: Attributes, ...text: Child[]) {
  return svg("text", { x, y, "font-size": size, ...attributes }, ...text);
}

/** A drawing that fills the room left in the picture, but keeps its text readable and scrolls instead. */
export function canvas(width: number, height: number, name: string, ...children: Child[]): HTMLElement {
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name },
    ...children,
  );
  const holder = div("hv-sketch", drawing);
  Object.assign(holder.style, {
    minWidth: `${width * SMALLEST_SCALE}px`,
    minHeight: `${height * SMALLEST_SCALE}px`,
  });
  return holder;
}

export function notice(text: string): Child {
  return text && div("hv-sketch-notice", text);
}

/** Ties parts of a picture to ops of the graph, both ways. */
export class Ties {
  private readonly parts = new Map<Element, number[]>();
  private pointedAt: number[] | null = null;
  private active: number[] = [];

  constructor(private readonly host: Host) {}

  tie<Part extends Element>(part: Part, ops: number[]): Part {
    if (!ops.length) return part;
    this.parts.set(part, ops);
    part.classList.add("hv-tied");
    part.addEventListener("pointerenter", () => this.point(ops));
    part.addEventListener("pointerleave", () => this.point(null));
    part.addEventListener("click", () => this.host.reveal(ops[0] as number));
    return part;
  }

  /** These ops are lit whenever the pointer is on nothing. */
  activate(ops: number[]): void {
    if (`${ops}` === `${this.active}`) return;
    this.active = ops;
    this.point(this.pointedAt);
  }

  select(op: number | null): void {
    for (const [part, ops] of this.parts) part.classList.toggle("hv-chosen", op !== null && ops.includes(op));
  }

  private point(ops: number[] | null): void {
    this.pointedAt = ops;
    this.host.light(ops ?? this.active);
  }
}
