// Lays a vector of any rank on the page: its last two dimensions make a slab, and slabs stand side by side.

import { svg } from "../dom";
import { fitted } from "./tween";
import type { Cells, Fault, Tile, UnrollData } from "./unroll-data";

export interface Point {
  x: number;
  y: number;
}

const MAX_SLABS = 6;
const SLAB_GAP = 12;
const LARGEST_CELL = 46;
/** Smaller cells are neither ruled nor numbered, and need not be square. */
const SMALLEST_CELL = 11;

const rowsOf = (sizes: number[], absent = 1) => sizes.at(-2) ?? absent;
const columnsOf = (sizes: number[]) => sizes.at(-1) as number;

/** The leading coordinates of the first slabs. */
function slabsOf(sizes: number[]): number[][] {
  let slabs: number[][] = [[]];
  for (const size of sizes.slice(0, -2)) {
    const places = Array.from({ length: Math.min(size, MAX_SLABS) }, (_, place) => place);
    slabs = slabs.flatMap((slab) => places.map((place) => [...slab, place])).slice(0, MAX_SLABS);
  }
  return slabs;
}

export function slabCount(sizes: number[]): { all: number; shown: number } {
  return { all: sizes.slice(0, -2).reduce((a, b) => a * b, 1), shown: slabsOf(sizes).length };
}

export function badge(tile: Tile, x: number, y: number, radius = 9): SVGGElement {
  const [text, size] = fitted(`${tile.index}`, radius * 1.8, radius * 1.45, 4);
  return svg(
    "g",
    { class: "hv-unroll-badge" },
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", { x, y, "font-size": size }, text),
  );
}

/** Every drawing is centred on the origin. */
export class Grid {
  readonly width: number;
  readonly height: number;
  /** For the captions of slabs. */
  readonly headroom: number;
  readonly pieceWidth: number;
  readonly pieceHeight: number;
  /** A tile has a piece in each slab that it crosses. */
  readonly pieces: number[][];
  private readonly slabs: number[][];
  private readonly slabWidth: number;
  private readonly cellWidth: number;
  private readonly cellHeight: number;

  /** `height` is shared by so many `wholes` and `tiles`, one above the other. */
  constructor(
    private readonly data: UnrollData,
    room: { width: number; height: number; wholes: number; tiles: number },
  ) {
    const { shape, tile, tiles } = data;
    const extent = shape.map((size, dim) =>
      Math.max(
        size,
        ...tiles.map((each) => (this.pinned(each.offset)[dim] as number) + (tile[dim] as number)),
      ),
    );
    this.slabs = slabsOf(extent);
    this.pieces = slabsOf(tile);
    this.headroom = shape.length > 2 ? 22 : 0;
    const count = this.slabs.length;
    const across = (room.width - SLAB_GAP * (count - 1)) / (count * columnsOf(extent));
    const down = room.height / (room.wholes * rowsOf(extent) + room.tiles * rowsOf(tile));
    const square = Math.max(Math.min(across, down, LARGEST_CELL), 2 * SMALLEST_CELL);
    [this.cellWidth, this.cellHeight] = [Math.min(across, square), Math.min(down, square)];
    if (Math.min(across, down) >= SMALLEST_CELL)
      this.cellWidth = this.cellHeight = Math.min(this.cellWidth, this.cellHeight);
    this.slabWidth = columnsOf(extent) * this.cellWidth;
    this.width = count * (this.slabWidth + SLAB_GAP) - SLAB_GAP;
    this.height = rowsOf(extent) * this.cellHeight;
    this.pieceWidth = columnsOf(tile) * this.cellWidth;
    this.pieceHeight = rowsOf(tile) * this.cellHeight;
  }

  /** The middle of a piece of the tile at `offset`. Null in a slab that is not drawn. */
  spot(offset: number[], piece: number[]): Point | null {
    const start = this.pinned(offset).map((at, dim) => at + (piece[dim] ?? 0));
    const corner = this.corner(start);
    return corner && { x: corner.x + this.pieceWidth / 2, y: corner.y + this.pieceHeight / 2 };
  }

  whole(cells: Cells): SVGGElement {
    const { shape } = this.data;
    const slabs = this.slabs.flatMap((slab) => {
      const { x, y } = this.corner([...slab, 0, 0].slice(-shape.length)) as Point;
      if (slab.some((at, dim) => at >= (shape[dim] as number))) return [];
      const [caption, size] = fitted(`[${slab.join(",")},:,:]`, this.slabWidth + SLAB_GAP - 2, 11, 6);
      const middle = x + (columnsOf(shape) * this.cellWidth) / 2;
      return [
        this.slab(shape, slab, cells, x, y),
        slab.length > 0 &&
          svg("text", { class: "hv-unroll-soft", x: middle, y: y - 14, "font-size": size }, caption),
      ];
    });
    return svg("g", { class: "hv-unroll-whole" }, ...slabs);
  }

  /** Stands to the left of a whole. */
  name(name: string, width: number): SVGGElement {
    const lines = [name, this.data.shape.join("×")].map((line, row) => {
      const [text, size] = fitted(line, width, row ? 13 : 17);
      const kind = `hv-unroll-name ${row ? "hv-unroll-soft" : "hv-unroll-bold"}`;
      return svg("text", { class: kind, x: -this.width / 2 - 12, y: row * 18 - 9, "font-size": size }, text);
    });
    return svg("g", {}, ...lines);
  }

  piece(tile: Tile, piece: number[], cells: Cells): SVGGElement {
    const [x, y] = [-this.pieceWidth / 2, -this.pieceHeight / 2];
    const radius = Math.min(this.pieceWidth * 0.42, this.pieceHeight * 0.42, 13);
    const number =
      cells && this.isRuled
        ? this.cornerBadge(tile, { x: 0, y: 0 })
        : radius >= 5 && badge(tile, 0, 0, radius);
    return svg("g", { class: "hv-unroll-piece" }, this.slab(this.data.tile, piece, cells, x, y), number);
  }

  /** Hatches what tiles share, crosses out what they miss, and frames a tile that is out of bounds. */
  faults(): SVGGElement {
    const { coverage, tiles, shape, tile: sizes } = this.data;
    const spots = tiles
      .filter(({ offset, home }) => `${offset}` !== `${home}`)
      .flatMap((tile) => this.pieces.map((piece) => ({ tile, spot: this.spot(tile.offset, piece) })))
      .filter((each): each is { tile: Tile; spot: Point } => each.spot !== null);
    const outside = spots.filter(({ tile }) =>
      tile.offset.some((at, dim) => at + (sizes[dim] as number) > (shape[dim] as number)),
    );
    const [width, height] = [this.pieceWidth, this.pieceHeight];
    const frames = outside.map(({ spot: { x, y } }) =>
      svg("rect", { class: "hv-unroll-outside", x: x - width / 2, y: y - height / 2, width, height }),
    );
    const place = { x: this.width / 2 + 10, y: outside.at(-1)?.spot.y, "font-size": 15 };
    return svg(
      "g",
      { class: "hv-unroll-faults" },
      ...this.marked(
        coverage.overlapping,
        "overlap",
        (w, h) => `m0 ${h / 2}l${w / 2} ${-h / 2}m0 ${h}l${w / 2} ${-h / 2}`,
      ),
      ...this.marked(coverage.missing, "missing", (w, h) => `l${w} ${h}m0 ${-h}l${-w} ${h}`),
      ...frames,
      frames.length > 0 && svg("text", { class: "hv-unroll-why", ...place }, "outside"),
      // The marks would hide these tiles' numbers.
      ...(this.isRuled && !frames.length ? spots.map(({ tile, spot }) => this.cornerBadge(tile, spot)) : []),
    );
  }

  private cornerBadge(tile: Tile, { x, y }: Point): SVGGElement {
    const radius = Math.min(this.cellWidth * 0.3, 9);
    return badge(tile, x - this.pieceWidth / 2 + 1, y - this.pieceHeight / 2 + 1, radius);
  }

  private get isRuled(): boolean {
    return Math.min(this.cellWidth, this.cellHeight) >= SMALLEST_CELL;
  }

  /** A tile that lies far outside the vector is drawn just outside it. */
  private pinned(offset: number[]): number[] {
    return offset.map((at, dim) => Math.min(at, this.data.shape[dim] as number));
  }

  private corner(start: number[]): Point | null {
    const slab = this.slabs.findIndex((each) => each.every((at, dim) => at === start[dim]));
    const x = slab * (this.slabWidth + SLAB_GAP) + columnsOf(start) * this.cellWidth - this.width / 2;
    return slab < 0 ? null : { x, y: rowsOf(start, 0) * this.cellHeight - this.height / 2 };
  }

  private slab(sizes: number[], slab: number[], cells: Cells, x: number, y: number): SVGGElement {
    const [rows, columns, side] = [rowsOf(sizes), columnsOf(sizes), this.cellWidth];
    const box = { x, y, width: columns * side, height: rows * this.cellHeight };
    const drawn = svg("g", {}, svg("rect", { class: "hv-unroll-fill", ...box }));
    if (this.isRuled) {
      let d = "";
      for (let row = 1; row < rows; row++) d += `M${x} ${y + row * side}h${box.width}`;
      for (let column = 1; column < columns; column++) d += `M${x + column * side} ${y}v${box.height}`;
      drawn.append(svg("path", { class: "hv-unroll-rule", d }));
      const first = slab.reduce((sum, at, dim) => sum * (sizes[dim] as number) + at, 0) * rows * columns;
      for (const [n, cell] of (cells?.slice(first, first + rows * columns) ?? []).entries()) {
        const [text, size] = fitted(cell, side * 0.86, side * 0.54, 5);
        const place = { x: x + ((n % columns) + 0.5) * side, y: y + (Math.floor(n / columns) + 0.53) * side };
        drawn.append(svg("text", { class: "hv-unroll-cell", ...place, "font-size": size }, text));
      }
    }
    drawn.append(svg("rect", { class: "hv-unroll-edge", ...box }));
    return drawn;
  }

  private marked(fault: Fault, kind: string, mark: (width: number, height: number) => string): SVGGElement[] {
    return fault.boxes.flatMap(({ start, size }) =>
      this.slabs.flatMap((slab) => {
        const crosses = slab.every((at, dim) => {
          const depth = at - (start[dim] as number);
          return depth >= 0 && depth < (size[dim] as number);
        });
        const corner = crosses && this.corner([...slab, ...start.slice(-2)]);
        if (!corner) return [];
        const [width, height] = [columnsOf(size) * this.cellWidth, rowsOf(size) * this.cellHeight];
        const [columns, rows] = this.isRuled ? [columnsOf(size), rowsOf(size)] : [1, 1];
        const [w, h] = [width / columns, height / rows];
        const cells = Array.from({ length: rows * columns }, (_, n) => {
          return `M${corner.x + (n % columns) * w} ${corner.y + Math.floor(n / columns) * h}${mark(w, h)}`;
        });
        const parts = [svg("rect", { ...corner, width, height }), svg("path", { d: cells.join("") })];
        return [svg("g", { class: `hv-unroll-${kind}` }, ...parts)];
      }),
    );
  }
}
