import { fill, svg } from "../dom";
import { fitting, label, set } from "./sketch";

export interface Carried {
  name: string;
  type: string;
  /** At the start, and after each iteration. */
  labels: string[];
  bars: number[][];
}

const NAMES = 96;
const HEAD = 22;
const BARS = 28;
const ROW = BARS + 26;

/** A column for the carried values after each iteration. The newest columns push the oldest out. */
export class History {
  readonly element: SVGGElement;
  readonly bottom: number;
  private readonly strip = svg("g");
  private readonly count: number;
  private readonly pitch: number;
  private readonly font: number;
  private columns: SVGGElement[] = [];
  private drawn = -1;

  constructor(
    private readonly carried: Carried[],
    private readonly iterations: number,
    width: number,
    top: number,
  ) {
    const longest = Math.max(1, ...carried.flatMap(({ labels }) => labels.map((text) => text.length)));
    this.count = Math.min(iterations + 1, longest > 14 ? 3 : longest > 9 ? 4 : 6);
    this.pitch = (width - NAMES) / Math.max(this.count, 3);
    this.font = fitting(longest, this.pitch - 10, 17);
    this.bottom = top + HEAD + carried.length * ROW + 2;
    const names = carried.flatMap(({ name, type }, row) => [
      svg("line", { class: "hv-loop-rule", x2: width, y1: HEAD + row * ROW, y2: HEAD + row * ROW }),
      label(0, HEAD + row * ROW + 26, fitting(name.length, NAMES - 6, 16), { "font-weight": "bold" }, name),
      label(0, HEAD + row * ROW + 42, fitting(type.length, NAMES - 6, 12), { class: "hv-soft" }, type),
    ]);
    this.element = svg("g", { transform: `translate(0 ${top})` }, this.strip, ...names);
  }

  /** `done` iterations have finished, and `growth` of the next one's column has appeared. */
  show(done: number, growth: number): void {
    const first = Math.max(done + 1 - this.count, 0);
    if (done !== this.drawn) {
      const length = Math.min(done + 1, this.iterations) + 1 - first;
      this.columns = Array.from({ length }, (_, at) => this.column(first + at));
      fill(this.strip, ...this.columns);
      this.drawn = done;
    }
    const slide = done + 1 >= this.count ? growth : 0;
    for (const [at, column] of this.columns.entries()) {
      const opacity = first + at > done ? growth : at === 0 ? 1 - Math.min(slide * 3, 1) : 1;
      set(column, { opacity, transform: `translate(${NAMES + (at - slide) * this.pitch} 0)` });
      column.classList.toggle("hv-loop-newest", first + at === done + Math.round(growth));
    }
  }

  private column(state: number): SVGGElement {
    const centre = this.pitch / 2;
    const cells = this.carried.flatMap(({ labels, bars }, row) => {
      const top = HEAD + row * ROW + 5;
      const numbers = bars[state] ?? [];
      const isSigned = bars.some((each) => each.some((number) => number < 0));
      const reach = isSigned ? BARS / 2 : BARS;
      const width = Math.min((this.pitch - 16) / numbers.length, 30);
      const rectangles = numbers.map((number, at) => {
        const height = Math.max(Math.abs(number) * reach, 1);
        const x = centre + (at - numbers.length / 2) * width + 1;
        return svg("rect", {
          class: "hv-loop-bar",
          x,
          y: top + reach - (number < 0 ? 0 : height),
          width: width - 2,
          height,
        });
      });
      return [...rectangles, label(centre, top + BARS + 17, this.font, {}, labels[state])];
    });
    return svg(
      "g",
      { class: "hv-loop-column", "data-state": state },
      svg("rect", { x: 2, width: this.pitch - 4, height: HEAD + this.carried.length * ROW, rx: 6 }),
      label(centre, 16, 13, { class: "hv-soft" }, state ? `after ${state}` : "start"),
      ...cells,
    );
  }
}
