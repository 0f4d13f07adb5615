// The lowered while as a circuit that a token goes round, above the history of the values that it carries.

import { counted, div, svg } from "../dom";
import { type Carried, History } from "./loop-history";
import { type Performance, playing, type Run } from "./playhead";
import { CHARACTER, canvas, fitting, label, mix, notice, ramp, set, type Ties, write } from "./sketch";

interface Region {
  terminator: { op: number; name: string };
  /** How many ops come before the lines. */
  skipped: number;
  lines: { op: number; text: string; values: string[] }[];
}

interface Data extends Run {
  op: number;
  condition: Region;
  body: Region;
  carried: Carried[];
  iterations: number;
  hasEnded: boolean;
  notice: string;
}

type Point = [number, number];

const WIDTH = 580;
const [LEFT, RIGHT, RAIL, MIDDLE, EXIT] = [46, 486, 12, 266, 566];
const [TOP, GAP, TITLE, LINE] = [30, 40, 26, 22];
/** When each part of a round begins, as a share of it. */
const AT = { test: 0.18, tested: 0.4, body: 0.55, yielded: 0.85 };

export const draw = playing((data: Data, ties: Ties): Performance => {
  const { iterations, hasEnded } = data;
  const condition = new RegionBox("condition", data.condition, TOP, ties);
  const body = new RegionBox("body", data.body, condition.bottom + GAP, ties);
  const history = new History(data.carried, iterations, WIDTH, body.bottom + 14);
  const routes = {
    start: new Route([
      [MIDDLE, 2],
      [MIDDLE, TOP],
    ]),
    onward: new Route([
      [MIDDLE, condition.bottom],
      [MIDDLE, body.top],
    ]),
    back: new Route([
      [LEFT, body.middle],
      [RAIL, body.middle],
      [RAIL, condition.middle],
      [LEFT, condition.middle],
    ]),
    out: new Route([
      [RIGHT, condition.middle],
      [EXIT, condition.middle],
    ]),
  };
  const token = svg("circle", { class: "hv-loop-token", r: 8 });
  const headline = ties.tie(div("hv-loop-headline"), [data.op]);
  const drawing = canvas(
    WIDTH,
    history.bottom,
    "The loop's condition and body, and the values that it carries",
    condition.element,
    body.element,
    ...Object.values(routes).map((route) => route.element),
    label(MIDDLE + 16, 17, 14, { class: "hv-soft" }, "start"),
    label(MIDDLE + 16, condition.bottom + 24, 16, { "font-weight": "bold" }, "true"),
    label(RIGHT + 10, condition.middle - 12, 16, { "font-weight": "bold" }, "false"),
    label(RIGHT + 10, condition.middle + 24, 14, { class: "hv-soft" }, "result"),
    label(RAIL + 10, condition.bottom + 24, 14, { class: "hv-soft" }, "again"),
    history.element,
    token,
  );

  const show = (round: number, time: number) => {
    const isLast = round === iterations;
    // The last round is only a test.
    const share = round < 0 ? 0 : isLast ? time * AT.body : time;
    const hasLeft = isLast && share >= AT.tested;
    const isInBody = !isLast && share >= AT.body;
    const lit = [
      condition.show(round, (share - AT.test) / (AT.tested - AT.test), share >= AT.test && share < AT.tested),
      body.show(round, isLast ? -1 : (share - AT.body) / (AT.yielded - AT.body), isInBody),
    ];
    ties.activate(round < 0 ? [] : share < AT.test ? [data.op] : (lit[Number(isInBody)] as number[]));
    const [route, along] =
      share < AT.tested
        ? [round > 0 ? routes.back : routes.start, ramp(share, 0, AT.test)]
        : [isLast ? routes.out : routes.onward, ramp(share, AT.tested, AT.body)];
    for (const each of Object.values(routes)) each.element.classList.toggle("hv-loop-taken", each === route);
    const [cx, cy] = route.pointAt(along);
    set(token, { cx, cy });
    history.show(Math.max(round, 0), isLast ? 0 : ramp(share, AT.yielded - 0.05, 1));
    if (round < 0) write(headline, "Before the first test");
    else if (hasLeft) write(headline, `The loop ends after ${counted(iterations, "iteration")}`);
    else if (share < AT.tested) write(headline, `Test ${round + 1}: go on?`);
    else write(headline, `Iteration ${round + 1}${hasEnded ? ` of ${iterations}` : ""}`);
  };
  return {
    parts: [headline, drawing, notice(data.notice)],
    noun: "iteration",
    beats: iterations + Number(hasEnded),
    milliseconds: (round) => (round === iterations ? 1500 : 2600),
    show,
  };
});

class RegionBox {
  readonly element: SVGGElement;
  readonly bottom: number;
  readonly middle: number;
  private readonly values: SVGTextElement[] = [];

  constructor(
    name: string,
    private readonly region: Region,
    readonly top: number,
    ties: Ties,
  ) {
    const { lines, skipped, terminator } = region;
    const height = TITLE + lines.length * LINE + 6;
    [this.bottom, this.middle] = [top + height, top + height / 2];
    const room = RIGHT - LEFT - 20;
    const widest = (line: Region["lines"][number]) => Math.max(0, ...line.values.map((text) => text.length));
    const rows = lines.map((line, at) => {
      const y = top + TITLE + at * LINE;
      const font = fitting(line.text.length + widest(line) + 2, room, 16);
      const value = label(RIGHT - 10, y + 16, font, { class: "hv-loop-value" });
      this.values.push(value);
      const back = svg("rect", { x: LEFT + 4, y, width: room + 12, height: LINE, rx: 3 });
      return ties.tie(
        svg("g", { class: "hv-loop-line" }, back, label(LEFT + 10, y + 16, font, {}, line.text), value),
        [line.op],
      );
    });
    const title = label(LEFT + 10, top + 19, 16, { "font-weight": "bold" }, name);
    const earlier = skipped ? `the last ${lines.length} of ${skipped + lines.length} ops, then ` : "";
    const ending = `${earlier || "ends in "}${terminator.name}`;
    const font = fitting(ending.length, room - (name.length + 1) * 16 * CHARACTER, 12);
    this.element = svg(
      "g",
      { class: "hv-loop-region", "data-region": name },
      svg("rect", { x: LEFT, y: top, width: RIGHT - LEFT, height, rx: 8 }),
      title,
      ties.tie(label(RIGHT - 10, top + 18, font, { class: "hv-soft", "text-anchor": "end" }, ending), [
        terminator.op,
      ]),
      ...rows,
    );
  }

  /** The ops yield their values one by one while `share` goes from 0 to 1. Returns the op that has just run. */
  show(round: number, share: number, isActive: boolean): number[] {
    const { lines, terminator } = this.region;
    const reached = Math.floor(share * lines.length);
    this.element.classList.toggle("hv-loop-active", isActive);
    for (const [at, value] of this.values.entries()) {
      write(value, (share >= 0 && at <= reached && lines[at]?.values[round]) || "");
    }
    return [lines[reached]?.op ?? terminator.op];
  }
}

/** An arrow of upright and level pieces. */
class Route {
  readonly element: SVGGElement;

  constructor(private readonly points: Point[]) {
    const [[x0, y0], [x, y]] = points.slice(-2) as [Point, Point];
    const turn = (Math.atan2(y - y0, x - x0) * 180) / Math.PI;
    this.element = svg(
      "g",
      { class: "hv-loop-route" },
      svg("polyline", { points: points.join(" ") }),
      svg("path", { d: "M0 0-12 6v-12z", transform: `translate(${x} ${y}) rotate(${turn})` }),
    );
  }

  pointAt(share: number): Point {
    const pieces = this.points.slice(1).map((to, at) => {
      const from = this.points[at] as Point;
      return { from, to, length: Math.hypot(to[0] - from[0], to[1] - from[1]) };
    });
    let left = share * pieces.reduce((sum, { length }) => sum + length, 0);
    for (const { from, to, length } of pieces) {
      if (left <= length) return [mix(from[0], to[0], left / length), mix(from[1], to[1], left / length)];
      left -= length;
    }
    return this.points.at(-1) as Point;
  }
}
