// A band for each op, from top to bottom, and a place for each tile in it.

import { clamp } from "../dom";

export type Role = "batch" | "contracting" | "free" | "summed";

export interface Tile {
  label: string;
  size: number | null;
  role: Role;
  /** Indices of tiles. */
  sources: number[];
  /** Another label, which the op wrongly pairs with this one. */
  clash: string;
}

export interface Level {
  name: string;
  ops: number[];
  attributes: { name: string; lists: { dim: number; role: Role }[][] }[];
  values: { name: string; tiles: number[] }[];
  sums: number[];
}

/** The centre of a tile. `dim` is its dimension's number, and null for a sum. */
export interface Place {
  x: number;
  y: number;
  dim: number | null;
}

export const TILE = 42;
const PITCH = 62;
const CAPTIONS = 160;
const BETWEEN_VALUES = 26;
const [OPERANDS, BAND_GAP, PADDING] = [86, 6, 6];
/** The other bands share this height, within limits. */
const [SHARED, LOWEST, HIGHEST] = [310, 106, 190];

export function layOut(tiles: Tile[], levels: Level[]) {
  const span = (count: number) => Math.max(count, 1) * PITCH;
  const widthOf = ({ values }: Level) =>
    values.reduce((sum, value) => sum + span(value.tiles.length) + BETWEEN_VALUES, -BETWEEN_VALUES);
  // Sums stand beside the dimensions that are kept, so that no wire runs under one.
  const room = Math.max(420, ...levels.map((level) => widthOf(level) + level.sums.length * PITCH + 30));
  const places: Place[] = [];
  const bands: { top: number; bottom: number }[] = [];
  const trays = levels.map((level, at) => {
    const top = (bands.at(-1)?.bottom ?? -BAND_GAP) + BAND_GAP;
    const isLast = at === levels.length - 1;
    const bottom =
      top + (at ? clamp(SHARED / (levels.length - 1), LOWEST, HIGHEST) : OPERANDS) + (isLast ? 16 : 0);
    const y = bottom - TILE / 2 - PADDING - (isLast ? 24 : 8);
    bands.push({ top, bottom });
    const sums = level.sums.length && level.sums.length * PITCH + 14;
    let x = CAPTIONS + (room - widthOf(level) - sums) / 2;
    const values = level.values.map(({ name, tiles: numbers }) => {
      const width = span(numbers.length);
      for (const [dim, number] of numbers.entries()) places[number] = { x: x + (dim + 0.5) * PITCH, y, dim };
      x += width + BETWEEN_VALUES;
      const frame = {
        x: x - BETWEEN_VALUES - width - 8,
        y: y - TILE / 2 - PADDING,
        width: width + 8,
        height: TILE + 2 * PADDING,
      };
      // Between the first band and the last, a name would stand in the way of the wires.
      return {
        frame,
        name: at && !isLast ? "" : name,
        nameY: at ? bottom - 7 : top + 18,
        isScalar: !numbers.length,
      };
    });
    const firstSource = (number: number) => places[tiles[number]?.sources[0] ?? 0]?.x ?? 0;
    for (const [place, number] of level.sums.toSorted((a, b) => firstSource(a) - firstSource(b)).entries()) {
      places[number] = { x: x - BETWEEN_VALUES + 14 + (place + 0.5) * PITCH, y, dim: null };
    }
    return values;
  });
  return { places, bands, trays, width: CAPTIONS + room, height: (bands.at(-1)?.bottom ?? 0) + 2 };
}
