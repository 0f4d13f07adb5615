import { svg } from "../dom";
import { canvas, fitting, label, mix, ramp, set } from "./sketch";

interface Bar {
  height: number;
  /** The key, then its payloads. */
  labels: string[];
  twin: number;
}

export interface Lane {
  label: string;
  bars: Bar[];
}

export interface Comparison {
  lane: number;
  /** The loops' counters. The last is the place of a. */
  indices: number[];
  ab: boolean;
  ba: boolean;
  swap: boolean;
}

const WIDTH = 580;
const HEIGHT = 290;
const LINE = 19;
const SMALLEST_FONT = 6.5;
const ORDINALS = ["", "1st", "2nd", "3rd"];

/** A row of bars for each lane of the sort. */
export class Bars {
  readonly element: HTMLElement;
  private readonly groups: SVGGElement[][];
  private readonly marks: SVGTextElement[][];
  private readonly window = svg("rect", { class: "hv-sort-window", rx: 8 });
  /** For each count of comparisons made, each lane's bars in their order. */
  private readonly orders: number[][][];
  private readonly pitch: number;
  private readonly left: number;
  private readonly laneHeight: number;
  private readonly tallest: number;

  constructor(
    private readonly lanes: Lane[],
    operands: string[],
    private readonly comparisons: Comparison[],
  ) {
    const count = lanes[0]?.bars.length ?? 0;
    const gutter = lanes[0]?.label || operands.length > 1 ? 70 : 4;
    this.pitch = Math.min((WIDTH - gutter - 4) / Math.max(count, 1), 84);
    this.left = gutter + (WIDTH - gutter - this.pitch * count) / 2;
    const footer = (operands.length + 1) * LINE + 8;
    this.laneHeight = Math.max(HEIGHT / Math.max(lanes.length, 1), footer + 56);
    const floor = this.laneHeight - footer;
    this.tallest = floor - 24;
    const longest = Math.max(
      ...lanes.flatMap(({ bars }) => bars.flatMap(({ labels }) => labels.map((text) => text.length))),
    );
    const font = fitting(longest, this.pitch - 3, 19);

    this.marks = lanes.map(({ bars }) =>
      bars.map(() =>
        label(0, this.laneHeight - 8, Math.min(19, this.pitch * 1.4), { class: "hv-sort-mark" }),
      ),
    );
    this.groups = lanes.map(({ bars }, lane) =>
      bars.map((bar, at) => {
        const group = this.barGroup(bar, floor, font);
        group.dataset.bar = `${at}`;
        group.append(this.marks[lane]?.[at] as Node);
        return group;
      }),
    );
    const rows = lanes.map((lane, at) =>
      svg(
        "g",
        { transform: `translate(0 ${at * this.laneHeight})`, "data-lane": at },
        svg("line", {
          class: "hv-sort-floor",
          x1: this.left,
          x2: this.left + count * this.pitch,
          y1: floor,
          y2: floor,
        }),
        label(0, floor - 8, fitting(lane.label.length, gutter - 4, 15), {}, lane.label),
        ...(gutter > 4 ? operands : []).map((name, row) =>
          label(
            0,
            floor + (row + 1) * LINE,
            fitting(name.length, gutter - 4, 13),
            { class: "hv-soft" },
            name,
          ),
        ),
        ...(this.groups[at] ?? []),
      ),
    );
    const height = this.laneHeight * Math.max(lanes.length, 1);
    this.element = canvas(WIDTH, height, "The elements, as bars", this.window, ...rows);
    this.orders = ordersAfter(lanes, comparisons);
  }

  /** The bars move after the share `decided` of the beat. Returns the keys a and b. */
  show(beat: number, share: number, decided: number): [string, string] {
    const comparison = this.comparisons[beat];
    const j = comparison?.indices.at(-1) ?? 0;
    const travel = comparison?.swap ? ramp(share, decided, 0.95) : 0;
    const order = this.orders[Math.max(beat, 0)] as number[][];
    for (const [lane, bars] of order.entries()) {
      // The shorter of the pair hops across in front, so that both stay in sight.
      const [shorter] = bars.slice(j, j + 2).sort((a, b) => this.headroom(lane, b) - this.headroom(lane, a));
      for (const [place, bar] of bars.entries()) {
        const role = (comparison?.lane === lane && ["a", "b"][place - j]) || "";
        const shift = role === "a" ? travel : role === "b" ? -travel : 0;
        const group = this.groups[lane]?.[bar] as SVGGElement;
        const hop = role && bar === shorter ? Math.sin(Math.PI * travel) * this.headroom(lane, bar) : 0;
        group.setAttribute(
          "transform",
          `translate(${this.left + (place + 0.5 + shift) * this.pitch} ${-hop})`,
        );
        if (group.dataset.role === role) continue;
        group.dataset.role = role;
        this.marks[lane]?.[bar]?.replaceChildren(role);
        if (role && bar === shorter) group.parentNode?.append(group);
      }
    }
    this.window.style.display = comparison ? "" : "none";
    if (!comparison) return ["a", "b"];
    const previous = this.comparisons[beat - 1] ?? comparison;
    const arrival = ramp(share, 0, 0.15);
    set(this.window, {
      x: this.left + mix(previous.indices.at(-1) ?? 0, j, arrival) * this.pitch,
      y: mix(previous.lane, comparison.lane, arrival) * this.laneHeight + 1,
      width: 2 * this.pitch,
      height: this.laneHeight - 2,
    });
    const key = (place: number) =>
      this.lanes[comparison.lane]?.bars[order[comparison.lane]?.[place] ?? 0]?.labels[0];
    return [`${key(j)}`, `${key(j + 1)}`];
  }

  /** Whether there are equal keys, and the run leaves them all in their order. */
  get keepsTwinsInOrder(): boolean {
    const last = this.orders.at(-1) as number[][];
    const rows = this.lanes.map(({ bars }, lane) => (last[lane] ?? []).map((bar) => bars[bar] as Bar));
    const follows = (bar: Bar, before?: Bar) => bar.twin < 2 || before?.twin === bar.twin - 1;
    return (
      rows.flat().some(({ twin }) => twin) &&
      rows.every((row) => row.every((bar, at) => follows(bar, row[at - 1])))
    );
  }

  private headroom(lane: number, bar: number): number {
    return (1 - (this.lanes[lane]?.bars[bar]?.height ?? 1)) * this.tallest * 0.5;
  }

  private barGroup({ height, labels, twin }: Bar, floor: number, font: number): SVGGElement {
    const [width, tall] = [this.pitch * 0.74, height * this.tallest];
    const ordinal = ORDINALS[twin] ?? `#${twin}`;
    const rankFont = fitting(3, this.pitch - 3, 15);
    return svg(
      "g",
      { class: `hv-sort-bar${twin ? " hv-sort-twin" : ""}` },
      svg("title", {}, labels.join(", ")),
      svg("rect", { x: -width / 2, y: floor - tall, width, height: tall, rx: Math.min(4, width / 4) }),
      twin > 0 &&
        rankFont >= SMALLEST_FONT &&
        label(0, floor - tall - 6, rankFont, { class: "hv-sort-rank" }, ordinal),
      ...(font < SMALLEST_FONT ? [] : labels).map((text, row) =>
        label(
          0,
          floor + (row + 1) * LINE,
          row ? font * 0.85 : font,
          { class: row ? "hv-soft" : "hv-sort-key" },
          text,
        ),
      ),
    );
  }
}

function ordersAfter(lanes: Lane[], comparisons: Comparison[]): number[][][] {
  let order = lanes.map(({ bars }) => [...bars.keys()]);
  const orders = [order];
  for (const { lane, indices, swap } of comparisons) {
    const [bars, j] = [order[lane] as number[], indices.at(-1) as number];
    if (swap) order = order.with(lane, bars.toSpliced(j, 2, ...bars.slice(j, j + 2).reverse()));
    orders.push(order);
  }
  return orders;
}
