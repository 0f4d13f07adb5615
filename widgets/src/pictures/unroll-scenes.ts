// What each unrolling pattern looks like. Time counts the stages of the step's morph, so the two agree.

import { type Cells, listed, type UnrollData, type Vector } from "./unroll-data";
import type { Point } from "./unroll-grid";
import { appear, BOX_HEIGHT, type Lane, type Move, type Theatre, vanish, WIDTH } from "./unroll-theatre";

interface Scene {
  stages: number;
  rows: { wholes: number; tiles: number; height: number };
  play(theatre: Theatre): void;
}

const CENTRE = WIDTH / 2;
const FAN = 36;
const LINK = 14;
const TALL_BOX = BOX_HEIGHT + 16;
const hidden = { opacity: 0 };

export const SCENES: Record<UnrollData["pattern"], Scene> = {
  unroll: { stages: 4, rows: { wholes: 2, tiles: 2, height: 290 }, play: unroll },
  cancel_fork_of_join: { stages: 1, rows: { wholes: 1, tiles: 2, height: 230 }, play: cancel },
  fork_to_slices: { stages: 2, rows: { wholes: 1, tiles: 1, height: 270 }, play: slices },
  join_to_inserts: { stages: 3, rows: { wholes: 1, tiles: 1, height: 270 }, play: inserts },
  erase_dead_fork: { stages: 1, rows: { wholes: 1, tiles: 1, height: 270 }, play: deadFork },
  erase_dead_join: { stages: 1, rows: { wholes: 1, tiles: 1, height: 230 }, play: deadJoin },
};

/** The nth of `count` overlapping turns between two times. */
function turn(nth: number, count: number, from: number, to: number): [number, number] {
  const length = (to - from) * (count > 1 ? 0.55 : 1);
  const start = from + (count > 1 ? (nth / (count - 1)) * (to - from - length) : 0);
  return [start, start + length];
}

/** Colours a whole with its tiles, at their homes. */
function paint(theatre: Theatre, cells: Cells[], whole: Point, opacity: number, ...moves: Move[]): void {
  for (const [n, tile] of theatre.data.tiles.entries()) {
    theatre.pieces(n, cells[n] ?? null, "part", ({ inWhole }) => {
      const home = inWhole(whole, tile.home);
      return home && [{ ...home, opacity }, ...moves];
    });
  }
}

/** A row of tiles that stand in their lanes. */
function line(theatre: Theatre, cells: Cells[], y: number, ...moves: Move[]): void {
  for (const lane of theatre.lanes)
    theatre.pieces(lane.n, cells[lane.n] ?? null, "lane", ({ inLane }) => [inLane(lane, y), ...moves]);
  theatre.elision(y, 1, ...moves);
}

/** The op outside the step that makes a lane's tile, or takes it. */
function neighbours(theatre: Theatre, which: "maker" | "taker", y: number, tilesY: number): void {
  for (const lane of theatre.lanes) {
    const name = lane.tile[which];
    if (!name) continue;
    const [box, port] = [theatre.box(lane, [name], which, { x: lane.x, y }), theatre.port(lane, tilesY)];
    theatre.wire(which === "maker" ? box : port, which === "maker" ? port : box, lane, 1);
  }
}

/** Each tile flies from its lane into a whole. One that has no lane just appears there. */
function gather(
  theatre: Theatre,
  cells: Cells[],
  whole: Point,
  [y, nth, count]: [y: number, nth: number, count: number],
  [from, to]: [number, number],
): void {
  const { tiles } = theatre.data;
  for (const n of tiles.keys()) {
    const lane = theatre.lanes.find((each) => each.n === n);
    const [start, end] = turn(n, tiles.length, from, to);
    theatre.pieces(n, cells[n] ?? null, "gathered", ({ inWhole, inLane }) => {
      const place = inWhole(whole);
      const origin = place && (lane ? inLane(lane, y, nth, count) : place);
      return origin && [{ ...origin, ...hidden }, appear(start, start + 0.02), [start, end, place]];
    });
  }
}

function unroll(theatre: Theatre): void {
  const { data, grid, lanes, laneHeight } = theatre;
  const top = theatre.row(grid.height);
  const forkY = theatre.row(BOX_HEIGHT, LINK - 4);
  const inY = theatre.row(laneHeight, FAN);
  const opY = theatre.row(BOX_HEIGHT, LINK);
  const outY = theatre.row(laneHeight, LINK);
  const joinY = theatre.row(BOX_HEIGHT, FAN - 6);
  const foot = theatre.row(grid.height, grid.headroom + LINK - 4);
  const old = theatre.pill(data.op, { x: CENTRE, y: opY }, vanish(1, 1.3));
  const name = data.op.slice(data.op.indexOf(".") + 1);
  for (const lane of lanes) {
    const moves: Move[] = [appear(1, 1.15), [1, 1.4, { x: lane.x }]];
    theatre.box(lane, [name], "clone", { x: CENTRE, y: opY, ...hidden }, ...moves);
  }
  const clone = (lane: Lane) => theatre.anchor({ x: lane.x, y: opY }, BOX_HEIGHT);
  theatre.elision(opY, 0, appear(1.2, 1.4));
  const swallowed = (lane: Lane) => ({ x: lane.x, y: opY, scale: 0.1, ...hidden });

  for (const [nth, vector] of data.forks.entries()) {
    const [count, at] = [data.forks.length, { x: theatre.column(nth, data.forks.length), y: top }];
    const whole = theatre.whole(vector, vector.cells, at);
    const fork = theatre.pill("fork", { x: at.x, y: forkY, ...hidden }, appear(0, 0.25));
    theatre.wire(whole, old, null, 1, vanish(0, 0.3));
    theatre.wire(whole, fork, null, 0, appear(0, 0.25));
    paint(theatre, vector.tilesAfter, at, 0, appear(0, 0.25));
    for (const [place, lane] of lanes.entries()) {
      const [port, cells] = [theatre.port(lane, inY, nth, count), vector.tilesAfter[lane.n] ?? null];
      const [start, end] = turn(place, lanes.length, 0.25, 1);
      theatre.wire(fork, port, lane, 0, appear(start, end));
      theatre.wire(port, clone(lane), lane, 0, appear(1.25, 1.4));
      theatre.pieces(lane.n, cells, "forked", ({ inWhole, inLane }) => [
        { ...(inWhole(at) ?? at), ...hidden },
        appear(start, start + 0.02),
        [start, end, inLane(lane, inY, nth, count)],
      ]);
      theatre.pieces(lane.n, cells, "fed", ({ inLane }) => [
        { ...inLane(lane, inY, nth, count), ...hidden },
        appear(1.38, 1.4),
        [1.4, 1.7, swallowed(lane)],
      ]);
    }
  }

  for (const [nth, vector] of data.joins.entries()) {
    const [count, at] = [data.joins.length, { x: theatre.column(nth, data.joins.length), y: foot }];
    const whole = theatre.whole(vector, vector.cells, at);
    const join = theatre.pill("join", { x: at.x, y: joinY, ...hidden }, appear(2, 2.25));
    theatre.wire(old, whole, null, 1, vanish(1, 1.3));
    theatre.wire(join, whole, null, 0, appear(2, 2.25));
    for (const lane of lanes) {
      const port = theatre.port(lane, outY, nth, count);
      theatre.wire(clone(lane), port, lane, 0, appear(1.7, 2));
      theatre.wire(port, join, lane, 0, appear(2, 2.25));
      theatre.pieces(lane.n, vector.tilesAfter[lane.n] ?? null, "computed", ({ inLane }) => [
        swallowed(lane),
        [1.65, 2, { ...inLane(lane, outY, nth, count), opacity: 1 }],
      ]);
    }
    gather(theatre, vector.tilesAfter, at, [outY, nth, count], [2.2, 3]);
  }
}

function cancel(theatre: Theatre): void {
  const { data, grid, lanes, laneHeight } = theatre;
  const [forked, joined] = [data.forks[0] as Vector, data.joins[0] as Vector];
  const makersY = theatre.row(BOX_HEIGHT);
  const inY = theatre.row(laneHeight, LINK);
  const joinY = theatre.row(BOX_HEIGHT, FAN);
  const y = theatre.row(grid.height, grid.headroom + LINK);
  const forkY = theatre.row(BOX_HEIGHT, LINK);
  const outY = theatre.row(laneHeight, FAN);
  neighbours(theatre, "maker", makersY, inY);
  neighbours(theatre, "taker", theatre.row(BOX_HEIGHT, LINK), outY);
  line(theatre, joined.tilesBefore, inY);
  line(theatre, forked.tilesBefore, outY);

  const crushed: Move[] = [[0, 0.45, { y, squeeze: 0 }], vanish(0.4, 0.45)];
  const whole = theatre.whole(joined, joined.cells, { x: CENTRE, y }, ...crushed);
  paint(theatre, joined.tilesBefore, { x: CENTRE, y }, 1, ...crushed);
  const [up, down] = [y - BOX_HEIGHT / 2, y + BOX_HEIGHT / 2];
  const join = theatre.pill("join", { x: CENTRE, y: joinY }, [0, 0.45, { y: up }]);
  const fork = theatre.pill("fork", { x: CENTRE, y: forkY }, [0, 0.45, { y: down }]);
  theatre.wire(join, whole, null, 1, vanish(0.4, 0.45));
  theatre.wire(whole, fork, null, 1, vanish(0.4, 0.45));
  for (const lane of lanes) {
    const straightened: Move = [0.55, 1, { x: lane.x, y, scale: 0 }];
    const end = (from: number, to: number) =>
      theatre.anchor({ x: CENTRE, y: from }, BOX_HEIGHT, [0, 0.45, { y: to }], straightened);
    theatre.wire(theatre.port(lane, inY), end(joinY, up), lane, 1);
    theatre.wire(end(forkY, down), theatre.port(lane, outY), lane, 1);
  }
  theatre.burst(
    { x: CENTRE, y, scale: 0.7, ...hidden },
    appear(0.4, 0.48),
    [0.4, 0.8, { scale: 1.5 }],
    vanish(0.6, 0.8),
  );
  theatre.strike("cancel out", { x: CENTRE, y, ...hidden }, appear(0.45, 0.6));
}

function slices(theatre: Theatre): void {
  const { data, grid, lanes, laneHeight } = theatre;
  const vector = data.forks[0] as Vector;
  const at = { x: CENTRE, y: theatre.row(grid.height) };
  const opY = theatre.row(TALL_BOX, FAN + LINK);
  const tilesY = theatre.row(laneHeight, FAN - 6);
  neighbours(theatre, "taker", theatre.row(BOX_HEIGHT, LINK), tilesY);
  const whole = theatre.whole(vector, vector.cells, at);
  const fork = theatre.pill("fork", { x: CENTRE, y: opY }, vanish(0, 0.25));
  theatre.wire(whole, fork, null, 1, vanish(0, 0.25));
  line(theatre, vector.tilesBefore, tilesY, [0, 0.25, { opacity: 0.25 }], vanish(1, 2));
  theatre.elision(opY, 0, appear(0.1, 0.3));
  paint(theatre, vector.tilesBefore, at, 1, vanish(0, 0.3));
  for (const [n, tile] of data.tiles.entries()) {
    theatre.pieces(n, vector.tilesAfter[n] ?? null, "cut", ({ inWhole }) => {
      const place = inWhole(at);
      return place && [{ ...(inWhole(at, tile.home) ?? place), ...hidden }, appear(0, 0.02), [0, 0.3, place]];
    });
  }
  theatre.faults({ ...at, ...hidden }, appear(0.25, 0.45));
  for (const lane of lanes) {
    const lines = ["slice", listed(lane.tile.offset)];
    const box = theatre.box(lane, lines, "slice", { x: CENTRE, y: opY, ...hidden }, [
      0,
      0.3,
      { x: lane.x, opacity: 1 },
    ]);
    theatre.wire(fork, theatre.port(lane, tilesY), lane, 1, vanish(0, 0.25));
    theatre.wire(whole, box, lane, 0, appear(0.1, 0.3));
    theatre.wire(box, theatre.port(lane, tilesY), lane, 0, appear(0.1, 0.3));
  }
  // After the boxes, so that the tiles fly over them.
  for (const [place, lane] of lanes.entries()) {
    const [start, end] = turn(place, lanes.length, 0.3, 1);
    theatre.pieces(lane.n, vector.tilesAfter[lane.n] ?? null, "sliced", ({ inWhole, inLane }) => [
      { ...(inWhole(at) ?? at), ...hidden },
      appear(start, start + 0.02),
      [start, end, inLane(lane, tilesY)],
    ]);
  }
}

function inserts(theatre: Theatre): void {
  const { data, grid, lanes, laneHeight } = theatre;
  const vector = data.joins[0] as Vector;
  const makersY = theatre.row(BOX_HEIGHT);
  const tilesY = theatre.row(laneHeight, LINK);
  const opY = theatre.row(TALL_BOX, FAN - 6);
  const at = { x: CENTRE, y: theatre.row(grid.height, grid.headroom + FAN + LINK) };
  neighbours(theatre, "maker", makersY, tilesY);
  line(theatre, vector.tilesBefore, tilesY);
  const whole = theatre.whole(vector, vector.zeros, at);
  paint(theatre, vector.tilesBefore, at, 1, vanish(0, 0.7));
  const join = theatre.pill("join", { x: CENTRE, y: opY }, vanish(0.6, 1));
  theatre.wire(join, whole, null, 1, vanish(0.6, 1));
  theatre.elision(opY, 0, appear(1, 1.2));
  for (const lane of lanes) {
    const lines = ["insert", listed(lane.tile.offset)];
    const box = theatre.box(lane, lines, "insert", { x: CENTRE, y: opY, ...hidden }, [
      0.9,
      1.2,
      { x: lane.x, opacity: 1 },
    ]);
    theatre.wire(theatre.port(lane, tilesY), join, lane, 1, vanish(0.6, 1));
    theatre.wire(theatre.port(lane, tilesY), box, lane, 0, appear(1, 1.2));
    theatre.wire(box, whole, lane, 0, appear(1, 1.2));
  }
  gather(theatre, vector.tilesAfter, at, [tilesY, 0, 1], [1.15, 2]);
  theatre.faults({ ...at, ...hidden }, appear(2, 2.4));
}

function deadFork(theatre: Theatre): void {
  const { data, grid, lanes, laneHeight } = theatre;
  const vector = data.forks[0] as Vector;
  const at = { x: CENTRE, y: theatre.row(grid.height) };
  const place = { x: CENTRE, y: theatre.row(BOX_HEIGHT, FAN) };
  const tilesY = theatre.row(laneHeight, 2 * FAN);
  const fork = theatre.pill("fork", place);
  theatre.wire(theatre.whole(vector, vector.cells, at), fork, null, 1, vanish(0.5, 1));
  paint(theatre, vector.tilesBefore, at, 1, vanish(0.3, 1));
  line(theatre, vector.tilesBefore, tilesY, [0, 0.7, { ...place, scale: 0.1, ...hidden }]);
  for (const lane of lanes) theatre.wire(fork, theatre.port(lane, tilesY), lane, 1, vanish(0, 0.5));
  theatre.strike("nothing uses its tiles", { ...place, ...hidden }, appear(0.4, 0.8));
}

function deadJoin(theatre: Theatre): void {
  const { data, grid, lanes, laneHeight } = theatre;
  const vector = data.joins[0] as Vector;
  const makersY = theatre.row(BOX_HEIGHT);
  const tilesY = theatre.row(laneHeight, LINK);
  const place = { x: CENTRE, y: theatre.row(BOX_HEIGHT, FAN + LINK) };
  const at = { x: CENTRE, y: theatre.row(grid.height, grid.headroom + FAN) };
  neighbours(theatre, "maker", makersY, tilesY);
  neighbours(theatre, "taker", theatre.row(BOX_HEIGHT, FAN), tilesY);
  line(theatre, vector.tilesBefore, tilesY);
  const folded: Move = [0.1, 0.8, { ...place, scale: 0.1, ...hidden }];
  const whole = theatre.whole(vector, vector.cells, at, folded);
  paint(theatre, vector.tilesBefore, at, 1, folded);
  const join = theatre.pill("join", place);
  theatre.wire(join, whole, null, 1, vanish(0.1, 0.4));
  for (const lane of lanes) theatre.wire(theatre.port(lane, tilesY), join, lane, 1, vanish(0.5, 1));
  theatre.strike("nothing uses it", { ...place, ...hidden }, appear(0.4, 0.8));
}
