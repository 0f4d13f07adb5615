// Where the boxes of a half-lowered case stand: a row for each branch, in else boxes that nest.

import type { Branch, CaseData } from "./case-data";

export const WIDTH = 330;
const HEIGHT = 440;
const MAX_ROWS = 12;
const THEN_WIDTH = 38;

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** One branch, or several in a case too long to draw. `from` is its place among the branches. */
export interface Row {
  from: number;
  branches: Branch[];
}

/** By row, but for `case`. A row with a test has a then box, and an else box below it. */
export interface Places {
  cards: Rect[];
  tests: Rect[];
  thens: Rect[];
  elses: Rect[];
  case: Rect;
}

/** A long case keeps its ends, and the branches around the one that peels off. */
function rowsOf({ branches, before }: CaseData): Row[] {
  const rows: Row[] = [];
  const isKept = (place: number) =>
    branches.length <= MAX_ROWS ||
    [0, branches.length - 1].includes(place) ||
    Math.abs(place - before.tests) <= 2;
  for (const [place, branch] of branches.entries()) {
    if (isKept(place) || isKept(place - 1)) rows.push({ from: place, branches: [branch] });
    else rows.at(-1)?.branches.push(branch);
  }
  return rows;
}

export class Layout {
  readonly rows: Row[];
  /** The row that peels off. */
  readonly peeled: number;
  /** The height of a card, and that of a box's title. */
  readonly card: number;
  readonly title: number;
  readonly height: number;
  /** Whether titles have lines of their own. */
  readonly isRoomy: boolean;
  private readonly pad: number;

  constructor(data: CaseData) {
    this.rows = rowsOf(data);
    this.peeled = this.rows.findIndex((row) => row.from === data.before.tests);
    this.isRoomy = this.rows.length <= 5;
    const pitch = Math.min(HEIGHT / (this.rows.length + 0.8), this.isRoomy ? 84 : 48);
    this.card = Math.min(pitch * (this.isRoomy ? 0.5 : 0.6), 44);
    this.title = Math.min(pitch * (this.isRoomy ? 0.22 : 0.33), 18);
    this.pad = Math.min(pitch * 0.07, 5);
    const bottom = ({ elses: [outer], case: box }: Places) => (outer ?? box).y + (outer ?? box).height;
    const fullest = this.places(this.rows.length - 1, true, this.rows.length > 1);
    this.height = bottom(fullest) + 4;
  }

  /** With `tested` rows peeled off. The last of them may be `lingering` in the case as well. */
  places(tested: number, hasCase: boolean, lingering = false): Places {
    const { card, title, pad, isRoomy } = this;
    const places: Places = {
      cards: [],
      tests: [],
      thens: [],
      elses: [],
      case: { x: 0, y: 0, width: 0, height: 0 },
    };
    const testWidth = isRoomy ? 94 : 80;
    let [left, right, y] = [3, WIDTH - 3, 14];
    const across = (inset: number) => ({ x: left + inset, width: right - left - inset });
    for (let row = 0; row < tested; row++) {
      const [heading, inset] = isRoomy ? [title, pad] : [0, 0];
      const then = { ...across(testWidth + 16), y, height: heading + card + inset };
      const indent = isRoomy ? inset : THEN_WIDTH;
      const box = { x: then.x + indent, y: y + heading, width: then.width - indent - inset, height: card };
      places.thens.push(then);
      places.cards.push(box);
      places.tests.push({ x: left, y: box.y, width: testWidth, height: card });
      y += then.height + (isRoomy ? pad + 2 : title / 2 + 1);
      places.elses.push({ ...across(0), y, height: 0 });
      [left, right, y] = [left + pad * 2, right - pad, y + (isRoomy ? pad + 2 : title / 2 + 1)];
    }
    if (tested && isRoomy) y += title - pad;
    const top = y;
    if (hasCase) y += card * 0.9;
    for (let row = tested - Number(lingering); row < this.rows.length; row++) {
      const inset = hasCase || !tested ? 44 : testWidth + 16;
      places.cards[row] = { x: left + inset, width: right - left - inset - pad, y, height: card };
      y += card + (hasCase ? pad + 2 : 0);
    }
    places.case = { ...across(0), y: top, height: y - top };
    for (const box of [...places.elses].reverse()) {
      y += pad;
      box.height = y - box.y;
    }
    return places;
  }
}
