// What hlo_viz/widgets/explorer_guide.py answers.

import type { Details, Frame, Opening, Rows } from "./protocol";

export interface Move {
  move: number;
  /** Null for a pass over the whole module. */
  op: number | null;
  pass: string;
  title: string;
  subject: string;
  preview: string;
  fails: boolean;
}

/** Up to `size` moves from `start`, of the `found` so far. `untried` candidates may give more. */
export interface MovePage extends Pick<Opening, "declined" | "declinedCount"> {
  start: number;
  size: number;
  moves: Move[];
  found: number;
  untried: number;
}

export interface Refusal {
  pattern: string;
  reason: string;
}

/** What each pattern makes of one op. `mismatches` are written for other ops. */
export interface Prospects {
  moves: Move[];
  refusals: Refusal[];
  mismatches: Refusal[];
}

export interface OpReport extends Details {
  prospects?: Prospects;
}

export interface State {
  edition: number;
  count: number;
  failed: boolean;
  remark: string;
  /** Whether a single move led here, whose morph is worth playing. */
  plays: boolean;
  rows: Rows;
  moves: MovePage;
  program: Frame;
}
