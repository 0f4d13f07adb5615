// What hlo_viz/widgets/narrator.py answers.

export type Rect = [x: number, y: number, width: number, height: number];
export type Mode = "compare" | "morph" | "text" | "picture";
/** One of the checker's inputs, the step's counterexample, or no run at all. */
export type Input = number | "counterexample" | null;

export interface Folds {
  revealed: number[];
  closed: number[];
}

/** Everything that decides how a step is drawn. */
export interface Sight {
  step: number;
  folds: Folds;
  input: Input;
}

export interface PaneData {
  label: string;
  markup: string;
  bounds: Rect;
  change: Rect;
}

export interface Frame {
  step: number;
  title: string;
  explanation: string;
  source: string;
  failed: boolean;
  notice: string;
  picture: string | null;
  panes: PaneData[];
  legend: { markup: string; width: number; height: number };
}

/** A track for each element of `markup`: a row of numbers at the start, and one after each caption. */
export interface MorphData {
  captions: string[];
  markup: string;
  tracks: number[][][];
}

export interface Listing {
  lines: [sign: string, text: string, op: number | null][];
  notice: string;
}

export interface Row {
  step: number;
  pass: string;
  title: string;
  subject: string;
  words: string;
}

export interface Rows {
  total: number;
  start: number;
  rows: Row[];
}

export interface Opening {
  edition: number;
  count: number;
  /** The steps that an exported page holds. */
  only: number[] | null;
  declined: { op: number; label: string; reason: string }[];
  declinedCount: number;
  rows: Rows;
  frame: Frame;
}

export interface Target {
  what: "op" | "value" | "folded" | "block" | "users";
  target: number;
}

export interface Details {
  title: string;
  history: string;
  rows: [label: string, text: string][];
  links: { label: string; op: number; step?: number }[];
  related: number[];
}

export interface Found {
  total: number;
  ops: { op: number; label: string }[];
}

export interface Verdict {
  status: "same" | "different" | "invalid" | "unchecked";
  summary: string;
  reason: string;
  example: string;
}

export type Ask = <Answer>(kind: string, args?: object) => Promise<Answer>;

export type KernelState = "answering" | "busy" | "gone";

/** A widget's traits and its source of answers: a kernel, or an exported page. */
export interface Link {
  isLive: boolean;
  get<Value>(name: string): Value;
  set(name: string, value: unknown): void;
  /** Calls back on each change, until `signal` aborts. */
  watch(name: string, onChange: () => void, signal: AbortSignal): void;
  watchKernel(onChange: (state: KernelState) => void): void;
  ask: Ask;
}
