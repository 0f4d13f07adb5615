// The things that move in an unrolling scene. Each one is a function of the time.

import { svg } from "../dom";
import { curve, setOpacity } from "./sketch";
import { type Change, fitted, tween } from "./tween";
import type { Cells, Tile, UnrollData, Vector } from "./unroll-data";
import { badge, Grid, type Point } from "./unroll-grid";

export const WIDTH = 660;
export const BOX_HEIGHT = 28;
const MAX_LANES = 8;
const COLOURS = 8;
const NAME_WIDTH = 96;
const LANE_GAP = 14;
const PIECE_GAP = 7;

export interface Pose extends Point {
  scale: number;
  /** Below 1, it is pressed flat. */
  squeeze: number;
  opacity: number;
}
export type Move = Change<Pose>;
export type Start = Point & Partial<Pose>;

export interface Actor {
  at(time: number): Pose;
  height: number;
  /** Wires end this far above it. */
  headroom?: number;
}

/** The column in which one tile travels. `n` is its place in the data's lists. */
export interface Lane {
  n: number;
  tile: Tile;
  x: number;
}

export const appear = (from: number, to: number): Move => [from, to, { opacity: 1 }];
export const vanish = (from: number, to: number): Move => [from, to, { opacity: 0 }];

export class Theatre {
  readonly grid: Grid;
  readonly lanes: Lane[];
  readonly laneWidth: number;
  /** Of a tile in a lane. */
  readonly laneScale: number;
  readonly laneHeight: number;
  private readonly layers = { wires: svg("g"), actors: svg("g") };
  readonly element = svg("svg", { class: "hv-unroll-sheet" }, this.layers.wires, this.layers.actors);
  private readonly painters: ((time: number) => void)[] = [];
  private readonly abreast: number;
  private readonly nameWidth: number;
  private readonly gapAt: number | null;
  private bottom: number;

  /** The scene has so many rows of `wholes` and of `tiles`, which share `height`. */
  constructor(
    readonly data: UnrollData,
    private readonly stages: number,
    rows: { wholes: number; tiles: number; height: number },
  ) {
    this.abreast = Math.max(data.forks.length, data.joins.length);
    this.nameWidth = NAME_WIDTH / Math.sqrt(this.abreast);
    const width = WIDTH / this.abreast - (this.nameWidth + 14) * (this.abreast > 1 ? 1.2 : 2);
    this.grid = new Grid(data, { ...rows, width });
    this.bottom = Math.max(this.grid.headroom, 10);
    const all = data.tiles.map((tile, n) => ({ tile, n }));
    const hasGap = data.count > MAX_LANES;
    const shown = hasGap ? [...all.slice(0, MAX_LANES - 3), null, ...all.slice(-1)] : all;
    this.laneWidth = Math.min((WIDTH - 12) / shown.length, 260);
    const middle = (column: number) => WIDTH / 2 + (column - (shown.length - 1) / 2) * this.laneWidth;
    this.lanes = shown.flatMap((lane, column) => (lane ? [{ ...lane, x: middle(column) }] : []));
    const { pieces, pieceWidth, pieceHeight } = this.grid;
    const fitting = (this.laneWidth - LANE_GAP) / (this.abreast * pieces.length * (pieceWidth + PIECE_GAP));
    this.laneScale = Math.min(fitting, Math.max(1, 22 / pieceHeight));
    this.laneHeight = pieceHeight * this.laneScale;
    this.gapAt = hasGap ? middle(MAX_LANES - 3) : null;
  }

  /** Reserves a row `gap` below the last one, and gives its middle. */
  row(height: number, gap = 0): number {
    this.bottom += gap + height;
    this.element.setAttribute("viewBox", `0 0 ${WIDTH} ${this.bottom + 10}`);
    return this.bottom - height / 2;
  }

  /** The middle of the nth of `count` wholes that stand side by side. */
  column(nth: number, count: number): number {
    return (WIDTH * (nth + 0.5)) / count + (count > 1 ? this.nameWidth / 2 : 0);
  }

  seek(time: number): void {
    for (const paint of this.painters) paint(time);
  }

  /** A vector that the step renames takes its new name in the last stage. */
  whole({ names: [before, after] }: Vector, cells: Cells, start: Start, ...moves: Move[]): Actor {
    const width = start.x === WIDTH / 2 ? Math.min((WIDTH - this.grid.width) / 2 - 14, 150) : this.nameWidth;
    const name = (text: string, opacity: number, ...own: Move[]) =>
      this.add(this.grid.name(text, width), 0, { ...start, opacity }, [...own, ...moves]);
    if (before === after) name(before, 1);
    else {
      name(before, 1, vanish(this.stages - 1, this.stages - 0.5));
      name(after, 0, appear(this.stages - 0.5, this.stages));
    }
    const { height, headroom } = this.grid;
    return { ...this.add(this.grid.whole(cells), height, start, moves), headroom };
  }

  /** A tile's pieces. `script` says where each one goes, given its places in a whole and in a lane. */
  pieces(n: number, cells: Cells, role: string, script: (places: Places) => [Start, ...Move[]] | null): void {
    const { grid, laneScale } = this;
    const tile = this.data.tiles[n] as Tile;
    for (const [j, piece] of grid.pieces.entries()) {
      const inWhole = (whole: Point, offset = tile.offset) => {
        const spot = grid.spot(offset, piece);
        return spot && { x: whole.x + spot.x, y: whole.y + spot.y, scale: 1 };
      };
      const inLane = ({ x }: Lane, y: number, nth = 0, count = 1) => {
        const place = nth * grid.pieces.length + j - (count * grid.pieces.length - 1) / 2;
        return { x: x + place * (grid.pieceWidth + PIECE_GAP) * laneScale, y, scale: laneScale };
      };
      const [start, ...moves] = script({ inWhole, inLane }) ?? [];
      if (start) this.add(this.owned(grid.piece(tile, piece, cells), tile, role), 0, start, moves);
    }
  }

  /** Where wires meet the nth of `count` tiles in a lane. */
  port(lane: Lane, y: number, nth = 0, count = 1): Actor {
    const pitch = this.grid.pieces.length * (this.grid.pieceWidth + PIECE_GAP) * this.laneScale;
    return this.anchor({ x: lane.x + (nth - (count - 1) / 2) * pitch, y }, this.laneHeight);
  }

  /** A place with nothing to see. */
  anchor(start: Start, height: number, ...moves: Move[]): Actor {
    return { at: tween({ scale: 1, squeeze: 1, opacity: 1, ...start }, moves), height };
  }

  /** An op that works on one tile. A second line tells its offset. */
  box(lane: Lane, lines: string[], role: string, start: Start, ...moves: Move[]): Actor {
    const [width, height] = [Math.min(this.laneWidth - 12, 124), BOX_HEIGHT + 16 * (lines.length - 1)];
    const drawn = labelled("hv-unroll-op", lines, width, height, 5);
    drawn.append(badge(lane.tile, -width / 2 + 1, -height / 2 + 1));
    drawn.classList.toggle(
      "hv-unroll-wrong",
      lines.length > 1 && `${lane.tile.offset}` !== `${lane.tile.home}`,
    );
    return this.add(this.owned(drawn, lane.tile, role), height, start, moves);
  }

  /** A fork, a join, or the op on the whole vector. */
  pill(text: string, start: Start, ...moves: Move[]): Actor {
    const drawn = labelled("hv-unroll-pill", [text], Math.max(92, text.length * 10.5 + 24), BOX_HEIGHT, 14);
    drawn.dataset.role = text;
    return this.add(drawn, BOX_HEIGHT, start, moves);
  }

  /** Marks an op as erased, with a word on why beside it. */
  strike(why: string, start: Start, ...moves: Move[]): void {
    const [text, size] = fitted(why, WIDTH / 2 - 70, 17);
    const label = svg("text", { class: "hv-unroll-why", x: 58, "font-size": size }, text);
    const line = svg("path", { class: "hv-unroll-strike", d: "M-50 13 50 -13" });
    this.add(svg("g", { "data-role": "strike" }, line, label), 0, start, moves);
  }

  burst(start: Start, ...moves: Move[]): void {
    const rays = Array.from({ length: 14 }, (_, n) => {
      const [x, y] = [Math.cos((n * Math.PI) / 7), Math.sin((n * Math.PI) / 7) * 0.7];
      return `M${x * 62} ${y * 62}L${x * 88} ${y * 88}`;
    });
    this.add(svg("path", { class: "hv-unroll-strike", d: rays.join("") }), 0, start, moves);
  }

  faults(start: Start, ...moves: Move[]): void {
    this.add(this.grid.faults(), 0, start, moves);
  }

  /** Stands for the tiles that have no lane. */
  elision(y: number, opacity: number, ...moves: Move[]): void {
    if (this.gapAt === null) return;
    const text = `+${(this.data.count - this.lanes.length).toLocaleString("en")} more`;
    const drawn = svg("text", { class: "hv-unroll-soft", "font-size": 13 }, text);
    this.add(drawn, 0, { x: this.gapAt, y, opacity }, moves);
  }

  /** From the foot of one actor to the head of another, in the colour of a lane's tile. */
  wire(from: Actor, to: Actor, lane: Lane | null, opacity: number, ...moves: Move[]): void {
    const path = svg("path", { class: "hv-unroll-wire" });
    const fading = this.anchor({ x: 0, y: 0, opacity }, 0, ...moves);
    const drawn = svg("g", {}, lane ? this.owned(path, lane.tile, "wire") : path);
    this.layers.wires.append(drawn);
    this.painters.push((time) => {
      const [a, b] = [from.at(time), to.at(time)];
      const top = a.y + (from.height * a.scale * a.squeeze) / 2;
      const end = b.y - (to.height / 2 + (to.headroom ?? 0)) * b.scale * b.squeeze;
      path.setAttribute("d", curve(a.x, top, b.x, end));
      setOpacity(drawn, fading.at(time).opacity);
    });
  }

  private owned<Drawn extends SVGElement>(drawn: Drawn, tile: Tile, role: string): Drawn {
    // The shift keeps a row of eight tiles from repeating the colours of the row above.
    const colour = (tile.index + 3 * Math.floor(tile.index / COLOURS)) % COLOURS;
    Object.assign(drawn.dataset, { tile: tile.index, colour, role });
    return drawn;
  }

  private add(content: SVGElement, height: number, start: Start, moves: Move[]): Actor {
    const actor = this.anchor(start, height, ...moves);
    const drawn = this.layers.actors.appendChild(svg("g", {}, content));
    const paint = (time: number) => {
      const { x, y, scale, squeeze, opacity } = actor.at(time);
      drawn.setAttribute("transform", `translate(${x} ${y}) scale(${scale} ${scale * squeeze})`);
      setOpacity(drawn, opacity);
    };
    if (moves.length) this.painters.push(paint);
    else paint(0);
    return actor;
  }
}

export interface Places {
  inWhole(whole: Point, offset?: number[]): Start | null;
  inLane(lane: Lane, y: number, nth?: number, count?: number): Start;
}

function labelled(kind: string, lines: string[], width: number, height: number, rx: number): SVGGElement {
  const texts = lines.map((line, row) => {
    const [text, size] = fitted(line, width - 14, row ? 15 : 16);
    return svg("text", { y: (row - (lines.length - 1) / 2) * 18, "font-size": size }, text);
  });
  return svg(
    "g",
    { class: kind },
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx }),
    ...texts,
  );
}
