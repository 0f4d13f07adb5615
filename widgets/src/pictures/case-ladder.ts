// Draws a case as nested then and else boxes, peels one branch off it, and lights a path through it.

import { svg } from "../dom";
import type { CaseData, Path, State } from "./case-data";
import { type Layout, type Places, type Rect, type Row, WIDTH } from "./case-layout";
import { CHARACTER, set, setOpacity } from "./sketch";
import { type Change, fitted, tween } from "./tween";

/** The test, the then, the else, and the old case's end, as in the step's morph. */
export const STAGES = 4;

type Pose = Rect & { opacity: number };
interface Part {
  element: SVGGElement;
  at(time: number): Pose;
}

const SPINE = 13;

export class Ladder {
  private readonly layers = {
    boxes: svg("g"),
    path: svg("path", { class: "hv-case-path" }),
    parts: svg("g"),
  };
  readonly element: SVGSVGElement;
  private readonly painters: ((time: number) => void)[] = [];
  private readonly cards: Part[];
  private readonly tests: Part[] = [];
  private readonly cases: Part[] = [];
  private time = 0;
  private paths: { before: Path; after: Path } | null = null;

  constructor(
    private readonly data: CaseData,
    private readonly layout: Layout,
  ) {
    const { boxes, path, parts } = this.layers;
    this.element = svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${layout.height}`, preserveAspectRatio: "xMidYMin" },
      boxes,
      path,
      parts,
    );
    const { peeled, rows } = layout;
    const tested = peeled + data.after.tests - data.before.tests;
    const before = layout.places(peeled, true);
    const after = layout.places(tested, data.after.case !== null);
    const opened = tested > peeled ? layout.places(tested, true, true) : before;
    const making = (pick: (places: Places) => Rect | undefined): [Rect, ...Change<Pose>[]] => [
      pick(before) as Rect,
      [0, 0.6, pick(opened) as Rect],
      [2, 3, pick(after) as Rect],
    ];

    for (let row = 0; row < tested; row++) {
      const [test, then] = [after.tests[row] as Rect, after.thens[row] as Rect];
      const isNew = row === peeled;
      const entering = (rect: Rect, from: number, to: number): [Pose, ...Change<Pose>[]] =>
        isNew ? [{ ...rect, opacity: 0 }, [from, to, { opacity: 1 }]] : [{ ...rect, opacity: 1 }];
      const [otherwise, ...moves] = making((places) => places.elses[row] ?? opened.elses[row]);
      const [start, ...fade] = entering(otherwise, 2, 2.5);
      this.box("else", "else", start, ...moves, ...fade);
      this.box("then", "then", ...entering(then, 1, 1.3));
      this.tests.push(this.test(rows[row] as Row, ...entering(test, 0.4, 1)));
    }
    const [old, ...moves] = making((places) => places.case);
    this.addCase(
      data.before,
      { ...old, opacity: 1 },
      ...moves,
      [2.4, 2.6, { opacity: data.after.case ? 0 : 0.4 }],
      [3, 4, { opacity: 0 }],
    );
    this.addCase(data.after, { ...old, opacity: 0 }, ...moves, [2, 2.4, { opacity: 1 }]);

    this.cards = rows.map((row, place) => {
      const [start, ...moves] = making((places) => places.cards[place]);
      const home = after.cards[place] as Rect;
      // The peeled branch swings out to the side, so that it is seen to leave its box.
      const peel: Change<Pose>[] = [
        moves[0] as Change<Pose>,
        [1, 1.5, { x: home.x, width: home.width }],
        [1.25, 2, home],
      ];
      return this.card(row, { ...start, opacity: 1 }, ...(place === peeled ? peel : moves));
    });
    parts.append((this.cards[peeled] as Part).element);
  }

  seek(time: number): void {
    this.time = time;
    for (const paint of this.painters) paint(time);
    this.trace();
  }

  follow(paths: { before: Path; after: Path }): void {
    this.paths = paths;
    this.trace();
  }

  /** Frames the branch that holds this op. */
  mark(op: number | null): void {
    for (const [place, { branches }] of this.layout.rows.entries()) {
      const isMarked = branches.some((branch) => op !== null && branch.ops.includes(op));
      this.cards[place]?.element.classList.toggle("hv-case-marked", isMarked);
    }
  }

  /** The path is that of the run after the step as soon as the new test shows. */
  private trace(): void {
    const { paths, time, data } = this;
    if (!paths) return;
    const { branch, comparisons, matched } = time > 0.4 ? paths.after : paths.before;
    const points: [number, number][] = [];
    const visit = (part: Part, inset: number, down?: number) => {
      const { x, y, height } = part.at(time);
      points.push([x + inset, y + (down ?? height / 2)]);
    };
    const taken = this.layout.rows.findIndex((row) => row.branches.some((each) => each.number === branch));
    for (const [place, test] of this.tests.entries()) {
      const isMade = (this.layout.rows[place] as Row).from < comparisons;
      const outcome = !isMade ? "skipped" : matched && place === taken ? "true" : "false";
      if (test.element.dataset.outcome !== outcome) test.element.dataset.outcome = outcome;
      if (isMade) visit(test, SPINE);
    }
    const box = this.cases[0] as Part;
    const isInCase = !matched && (data.after.case !== null || time < 3);
    if (isInCase || !points.length) visit(box, SPINE, 0);
    for (const [place, card] of this.cards.entries())
      card.element.classList.toggle("hv-case-taken", place === taken);
    visit(this.cards[taken] as Part, 0);
    const [[x] = [0], [endX, endY] = [0, 0]] = [points[0], points.at(-1)];
    const turns = points.map(([x, y], n) =>
      n < points.length - 1 ? `V${y - 9}L${x} ${y - 3}V${y}` : `V${y}H${x - 3}`,
    );
    this.layers.path.setAttribute("d", `M${x} 3${turns.join("")}M${endX - 10} ${endY - 6}l7 6-7 6`);
  }

  private addCase(state: State, start: Pose, ...moves: Change<Pose>[]): void {
    if (!state.case) return;
    const first = this.data.branches[state.tests]?.number;
    const title = state.case.name === "case" ? `case ${this.data.index}` : `${state.case.name} ${first}`;
    const [text, size] = fitted(title, start.width - 50, Math.min(this.layout.card * 0.62, 17));
    const label = svg("text", { x: 26, y: this.layout.card * 0.46, "font-size": size }, text);
    const part = this.part("case", this.layers.boxes, [label], start, moves);
    part.element.dataset.ops = `${state.case.op}`;
    this.cases.push(part);
  }

  /** In a crowded ladder a title sits on the box's edge, or beside the card. */
  private box(kind: "then" | "else", text: string, start: Pose, ...moves: Change<Pose>[]): Part {
    const { title, isRoomy } = this.layout;
    const place =
      kind === "then"
        ? { x: 5, y: (isRoomy ? title + 1 : start.height) / 2 }
        : { x: 32, y: isRoomy ? title / 2 + 2 : 0 };
    const label = svg("text", { ...place, "font-size": Math.min(title + 1, isRoomy ? 15 : 12) }, text);
    return this.part(kind, this.layers.boxes, [label], start, moves);
  }

  private test({ from, branches }: Row, start: Pose, ...moves: Change<Pose>[]): Part {
    const [y, largest] = [start.height / 2, Math.min(start.height * 0.7, 20)];
    const tests = this.data.tests.slice(from, from + branches.length);
    const [text, size] = fitted(`== ${span(tests)}`, start.width - 36, largest);
    const content = [
      svg("path", { class: "hv-case-yes", d: `M${SPINE - 5} ${y}l4 4 7-9` }),
      svg("path", { class: "hv-case-no", d: `M${SPINE - 4} ${y - 4}l8 8m0-8-8 8` }),
      svg("path", { class: "hv-case-link", d: `M${start.width} ${y}h16` }),
      svg("text", { x: 27, y, "font-size": size }, text),
    ];
    const part = this.part("test", this.layers.parts, content, start, moves);
    part.element.dataset.ops = `${tests.flatMap((test) => test.ops)}`;
    return part;
  }

  private card({ from, branches }: Row, start: Pose, ...moves: Change<Pose>[]): Part {
    const [y, largest] = [start.height / 2, Math.min(start.height * 0.7, 20)];
    const number = span(branches);
    const x = 16 + number.length * largest * CHARACTER;
    const label = svg("text", { class: "hv-case-body", x, y });
    const content = [svg("text", { x: 8, y, "font-size": largest }, number), label];
    const part = this.part("card", this.layers.parts, content, start, moves);
    const words = branches.length > 1 ? `(${branches.length} branches)` : (branches[0]?.label as string);
    const narrowest = Math.min(start.width, part.at(STAGES).width);
    const [text, size] = fitted(words, narrowest - x - 5, largest, 11);
    label.setAttribute("font-size", `${size}`);
    label.append(text);
    part.element.append(svg("title", {}, words));
    const ops = `${branches.flatMap((branch) => branch.ops)}`;
    Object.assign(part.element.dataset, { branch: this.data.branches[from]?.number, ops });
    return part;
  }

  private part(kind: string, layer: SVGGElement, content: Node[], start: Pose, moves: Change<Pose>[]): Part {
    const frame = svg("rect", { rx: kind === "test" ? start.height / 2 : 5 });
    const element = layer.appendChild(svg("g", { class: `hv-case-${kind}` }, frame, ...content));
    const at = tween(start, moves);
    this.painters.push((time) => {
      const { x, y, width, height, opacity } = at(time);
      element.setAttribute("transform", `translate(${x} ${y})`);
      setOpacity(element, opacity);
      set(frame, { width, height });
    });
    return { element, at };
  }
}

function span(items: { number: number }[]): string {
  return `${items[0]?.number}${items.length > 1 ? `…${items.at(-1)?.number}` : ""}`;
}
