// Each scalar op slides out of the map's region, and widens from one element to all of them.

import { div, fill, select, svg } from "../dom";
import type { DrawPicture } from "./picture";
import { CHARACTER, canvas, fitting, label, mix, notice, ramp, set, stageTime, Ties, write } from "./sketch";

interface Side {
  text: string;
  /** What stands before the element in the type, as "2x3x". */
  sizes: string;
  element: string;
  ops: number[];
  /** For each of the first elements. */
  values: string[];
}

interface Row {
  /** "argument", or the stage that lifts it. */
  kind: string;
  scalar: Side;
  whole: Side;
}

interface Data {
  name: string;
  op: number;
  stages: string[];
  places: string[];
  hasMore: boolean;
  rows: Row[];
  notice: string;
}

const WIDTH = 620;
const INSIDE = { x: 10, width: 236 };
const OUTSIDE = { x: 282, width: 336 };
const [TOP, PITCH, CARD, CELL] = [50, 66, 58, 44];

export const draw: DrawPicture<Data> = (element, data, host) => {
  const { rows, stages, places } = data;
  const ties = new Ties(host);
  const height = TOP + rows.length * PITCH + 4;
  const region = svg(
    "g",
    { class: "hv-map-region" },
    svg("rect", { x: 1, y: 1, width: INSIDE.width + 2 * INSIDE.x - 2, height: height - 2, rx: 10 }),
    label(INSIDE.x + 2, 23, 17, { "font-weight": "bold" }, data.name),
    label(INSIDE.x + 2, 41, 14, { class: "hv-soft hv-prose" }, "one element at a time"),
  );
  const heading = svg(
    "g",
    {},
    label(OUTSIDE.x, 23, 17, { "font-weight": "bold" }, "no region"),
    label(OUTSIDE.x, 41, 14, { class: "hv-soft hv-prose" }, "all elements at once"),
  );
  const pick = (place: number) => {
    menu.value = `${place}`;
    for (const each of lifts) each.pick(place);
  };
  const lifts = rows.map((row, at) => new Lift(row, TOP + at * PITCH, data, ties, pick));
  const menu = select(
    "The element that the body works on",
    places.map((place, at) => [`${at}`, place]),
    (place) => pick(Number(place)),
  );
  const drawing = canvas(
    WIDTH,
    height,
    "The scalars of the map's body, and the tensors that stand for them",
    ties.tie(region, [data.op]),
    heading,
    ...lifts.map((lift) => lift.ghost),
    ...lifts.map((lift) => lift.card),
  );
  const hasChoice = places.length > 1 && rows.some(({ scalar }) => scalar.values.length > 1);
  fill(
    element,
    drawing,
    hasChoice && div("hv-row", "The body is shown for element", menu),
    notice(data.notice),
  );
  pick(0);

  // Rows leave one after another within their stage. Arguments leave with the first.
  const stageOf = (row: Row) => Math.max(stages.indexOf(row.kind), 0);
  const timings = rows.map((row) => {
    const fellows = rows.filter((other) => stageOf(other) === stageOf(row));
    return stageOf(row) + (0.4 * fellows.indexOf(row)) / Math.max(fellows.length - 1, 1);
  });
  return {
    seek(moment) {
      const time = stageTime(moment, stages.length);
      for (const [at, lift] of lifts.entries()) lift.show((time - (timings[at] as number)) / 0.6);
      heading.setAttribute("opacity", `${ramp(time, 0, 0.3)}`);
      region.classList.toggle("hv-map-erased", time > stages.length + 0.5);
    },
    select: (op) => ties.select(op),
  };
};

/** A value's card, which travels, and the ghost that it leaves in the region. */
class Lift {
  readonly ghost: SVGGElement;
  readonly card: SVGGElement;
  private readonly frame = svg("rect", { height: CARD, rx: 6 });
  private readonly arrow: SVGPathElement;
  private readonly title = label(8, 19, 14, {});
  private readonly type: SVGTextElement;
  private readonly sizes = svg("tspan", { class: "hv-map-sizes" });
  private readonly cells: SVGGElement[];
  private readonly more: SVGTextElement;
  private readonly ghostCell = cell("");
  private place = 0;
  private share = 0;

  constructor(
    private readonly row: Row,
    private readonly y: number,
    { places, hasMore }: Data,
    ties: Ties,
    pick: (place: number) => void,
  ) {
    const { scalar, whole, kind } = row;
    this.cells = (whole.sizes ? places : ["[]"]).map((_, at) => cell(whole.values[at] ?? ""));
    for (const [at, each] of this.cells.entries()) each.addEventListener("click", () => pick(at));
    this.more = label(0, 45, 14, {}, hasMore && "…");
    this.type = label(0, 45, 14, { "text-anchor": "end" }, "tensor<", this.sizes, `${whole.element}>`);
    const parts = [this.frame, this.title, this.type, this.more, ...this.cells];
    this.card = ties.tie(svg("g", { class: "hv-map-card", "data-kind": kind }, ...parts), whole.ops);
    const edge = INSIDE.width + 2;
    this.arrow = svg("path", {
      class: "hv-map-arrow",
      d: `M${edge} 29h${OUTSIDE.x - INSIDE.x - edge - 4}m-7-6 7 6-7 6`,
    });
    this.ghostCell.setAttribute("transform", "translate(8 27)");
    const ghost = svg(
      "g",
      { class: "hv-map-ghost", transform: `translate(${INSIDE.x} ${y})` },
      svg("rect", { width: INSIDE.width, height: CARD, rx: 6 }),
      label(8, 19, fitting(scalar.text.length, INSIDE.width - 16, 15), {}, scalar.text),
      label(INSIDE.width - 8, 45, 14, { "text-anchor": "end" }, `tensor<${scalar.element}>`),
      this.ghostCell,
      this.arrow,
    );
    this.ghost = ties.tie(ghost, scalar.ops);
  }

  pick(place: number): void {
    this.place = Math.min(place, Math.max(this.cells.length - 1, 0));
    fill(this.ghostCell, ...cell(this.row.scalar.values[place] ?? "").children);
    for (const [at, each] of this.cells.entries()) each.classList.toggle("hv-map-picked", at === this.place);
    this.show(this.share);
  }

  show(share: number): void {
    const { scalar, whole } = this.row;
    const [travel, spread] = [ramp(share, 0, 0.6), ramp(share, 0.45, 1)];
    const width = mix(INSIDE.width, OUTSIDE.width, spread);
    const text = spread > 0.5 ? whole.text : scalar.text;
    const sizes = spread > 0.5 ? whole.sizes : "";
    const end = 8 + mix(1, this.cells.length, spread) * CELL;
    this.share = share;
    this.card.setAttribute("transform", `translate(${mix(INSIDE.x, OUTSIDE.x, travel)} ${this.y})`);
    this.card.classList.toggle("hv-map-wide", spread > 0.5);
    this.ghost.classList.toggle("hv-map-covered", share <= 0);
    set(this.frame, { width });
    set(this.arrow, { opacity: spread });
    set(this.more, { x: end, opacity: spread });
    write(this.title, text);
    set(this.title, { "font-size": fitting(text.length, width - 16, 15) });
    write(this.sizes, sizes);
    const characters = `tensor<${sizes}${whole.element}>`.length;
    set(this.type, { x: width - 8, "font-size": fitting(characters, width - end - 10 - 14 * CHARACTER, 14) });
    for (const [at, each] of this.cells.entries()) {
      set(each, {
        transform: `translate(${8 + at * CELL * spread} 27)`,
        opacity: at === this.place ? 1 : spread,
      });
    }
  }
}

function cell(text: string): SVGGElement {
  return svg(
    "g",
    { class: "hv-map-cell" },
    svg("rect", { width: CELL - 2, height: 25, rx: 3 }),
    label(CELL / 2 - 1, 17.5, fitting(text.length, CELL - 5, 15), {}, text),
  );
}
