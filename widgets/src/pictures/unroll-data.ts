// What hlo_viz/widgets/pictures/unroll.py makes.

/** Elements in row-major order, where the run gave them. */
export type Cells = string[] | null;

export interface Tile {
  index: number;
  coordinates: number[];
  /** Where the fork or join means the tile to be, and where the step's ops put it. */
  home: number[];
  offset: number[];
  ops: number[];
  slices: string[];
  clones: string[];
  inserts: string[];
  maker: string | null;
  taker: string | null;
}

export interface Vector {
  /** What the vector is called before the step, and after it. */
  names: [string, string];
  isUsed: boolean;
  cells: Cells;
  zeros: Cells;
  tilesBefore: Cells[];
  tilesAfter: Cells[];
}

export interface Fault {
  elements: number;
  boxes: { start: number[]; size: number[] }[];
}

export interface UnrollData {
  pattern:
    | "unroll"
    | "cancel_fork_of_join"
    | "fork_to_slices"
    | "join_to_inserts"
    | "erase_dead_fork"
    | "erase_dead_join";
  op: string;
  shape: number[];
  tile: number[];
  count: number;
  tiles: Tile[];
  forks: Vector[];
  joins: Vector[];
  coverage: { overlapping: Fault; missing: Fault; tilesOutside: number };
  remarks: string[];
}

export function listed(numbers: number[]): string {
  return `[${numbers.join(", ")}]`;
}
