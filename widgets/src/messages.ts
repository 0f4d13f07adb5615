// Written by write_messages.py, from hlo_viz/views/messages.py.

export interface VerdictData {
  status: string;
  summary: string;
  reason: string;
  example: string;
  hasEdge: boolean;
}

export interface Checked {
  verdicts: (VerdictData | null)[];
  paused: boolean;
  guilty?: Record<number, number>;
}

export type Token = [string, string];

export interface TextLine {
  sign: "+" | "-" | " " | "\u2026";
  tokens: Token[];
  op: number | null;
  ops?: (number | null)[];
  marked?: boolean;
  leadsTo?: number;
}

export interface Listing {
  lines: TextLine[];
  centre: number;
  notice: string;
}

export interface CodePane {
  label: string;
  listing: Listing;
}

export interface OpLink {
  label: string;
  op: number;
  step?: number;
}

export interface Part {
  place: string;
  tokens: Token[];
  ops: OpLink[];
}

export interface MoveOffer {
  move: number;
  op: number | null;
  passName: string;
  title: string;
  subject: string;
  preview: string;
  fails: boolean;
}

export interface Refusal {
  pattern: string;
  reason: string;
}

export interface Prospects {
  moves: MoveOffer[];
  refusals: Refusal[];
  mismatches: Refusal[];
}

export interface Details {
  title: string;
  history: string;
  rows: Token[];
  links: OpLink[];
  related: number[];
  source?: [string, number];
  python?: TextLine[];
  parts?: Part[];
  prospects?: Prospects;
}

export type What = "op" | "value" | "folded" | "group" | "block" | "users";

export interface EndVerdict {
  place: "first" | "last";
  title: string;
  verdict: VerdictData;
  advice?: string;
}

export interface SourceLine {
  number: number;
  key: string;
  tokens: Token[];
}

export interface Excerpt {
  title: string;
  line: number;
  lines: SourceLine[];
}

export interface ChangeKind {
  first: number;
  count: number;
  summary: string;
}

export type Rect = [number, number, number, number];

export interface PaneData {
  label: string;
  markup: string;
  bounds: Rect;
  change: Rect;
}

export interface Legend {
  markup: string;
  width: number;
}

export interface NanLink {
  label: string;
  op: number;
  why: string;
}

export interface Frame {
  step: number;
  change: number;
  kinds: ChangeKind[];
  formula: string;
  summary: string;
  cost: string;
  unknownCost: string;
  isFolded: boolean;
  title: string;
  explanation: string;
  hasSource: boolean;
  hasPicture: boolean;
  failed: boolean;
  notice: string;
  panes: PaneData[];
  legend: Legend;
  firstNan?: NanLink;
}

export interface FoldState {
  revealed: number[];
  opened: number[];
  closed: number[];
  closedEarlier: number[];
}

export type Input = number | "counterexample" | null;

export type RoomSize = [number, number, boolean];

export type Colouring = "flops" | "bytes" | null;

export interface Viewpoint {
  step: number;
  folds?: FoldState;
  input?: Input;
  change?: number;
  room?: RoomSize;
  colouring?: Colouring;
}

export interface Track {
  first: number | string;
  changes: [number, number, number | string][];
}

export interface ChosenText {
  parts: string[];
  sums: [number, Record<string, number>][];
  table: string[];
}

export interface Behaviour {
  tracks?: Record<string, Track>;
  formulas?: Record<string, ChosenText>;
  when?: Record<string, [number, number]>;
  key?: Record<string, number>;
  ops?: number[];
  seek?: number;
}

export interface Animation {
  markup: string;
  behaviours: Behaviour[];
}

export interface MorphData {
  captions: string[];
  animation: Animation;
}

export interface DeclinedOp {
  op: number;
  label: string;
  reason: string;
}

export interface MovePage {
  start: number;
  size: number;
  moves: MoveOffer[];
  found: number;
  untried: number;
  declined: DeclinedOp[];
  declinedCount: number;
}

export interface Beat {
  caption: string;
  milliseconds: number;
}

export interface Choice {
  name: string;
  label: string;
  control: "point" | "click" | "slider" | "number";
  low: number;
  high: number;
  value: number | null;
  place: [number, number, number] | null;
  when: Record<string, [number, number]>;
  ops: number[][];
}

export interface PictureData {
  size: [number, number];
  animation: Animation;
  beats: Beat[];
  choices: Choice[];
  lit: [number, number[]][];
  notes: string[];
  autoplay: boolean;
  input: Input;
}

export interface Row {
  step: number;
  passName: string;
  title: string;
  subject: string;
  words: string;
}

export interface Rows {
  total: number;
  start: number;
  rows: Row[];
}

export interface Hit {
  op: number;
  label: string;
  note: string;
  words: string;
  made: number;
  erased: number | null;
}

export interface Found {
  total: number;
  start: number;
  hits: Hit[];
}

export interface Code {
  name: string;
  tokens: Token[];
}

export interface Download {
  progress: string;
  name?: string;
  content?: DataView<ArrayBuffer>;
}

export interface ExplorerState {
  edition: number;
  count: number;
  failed: boolean;
  remark: string;
  plays: boolean;
  rows: Rows;
  moves: MovePage;
  program: Frame;
}

export type Mode = "compare" | "morph" | "text" | "picture" | "code";

export interface Opening {
  edition: number;
  count: number;
  only: number[] | null;
  declined: DeclinedOp[];
  declinedCount: number;
  rows: Rows;
  frame: Frame;
}

export interface Shown {
  folds?: FoldState;
  input?: Input;
  values?: boolean;
  change?: number;
  room?: RoomSize;
  colouring?: Colouring;
  choices?: Record<string, number | null>;
  time?: number;
}

export interface MenuFormats {
  step: Record<string, string>;
  module: Record<string, string>;
  trace: Record<string, string>;
}

export interface LabControl {
  name: string;
  label: string;
  kind: "slider" | "select" | "toggle" | "text" | "sizes";
  options?: string[];
  low?: number;
  high?: number;
}

export interface Traits {
  step?: number;
  mode?: Mode;
  theme?: "auto" | "light" | "dark";
  height?: number;
  _has_height?: boolean;
  _view?: "stepper" | "explorer";
  _snapshot_class?: string;
  _opening?: Opening;
  _shown?: Shown;
  _formats?: MenuFormats;
  _controls?: LabControl[];
  _problem?: string;
  _edition?: number;
  _state?: ExplorerState;
}

export interface Drawing {
  frame: Frame;
  morph: MorphData | null;
}

export interface PageChange {
  formula: string;
  summary: string;
  ops: number[];
  code: CodePane[];
  drawings: Record<string, Drawing[]>;
}

export interface PageStep {
  verdict: VerdictData | null;
  kinds: ChangeKind[];
  openingChange: number;
  changeNumbers: Record<number, number>;
  changes: PageChange[];
  text: ["+" | "-" | " ", number, number | null][];
  textNotice: string;
  details: Record<string, Details | null>;
  pattern: string;
  picture: PictureData | string | null;
}

export interface Page {
  traits: Traits;
  inputs: string[];
  steps: Record<number, PageStep>;
  lines: Token[][];
  sources: Record<string, Code[]>;
  excerpts: Record<string, Excerpt | null>;
  ends: EndVerdict[];
  hits: Hit[];
}

export interface Questions {
  change_of: { args: { step: number; op: number }; answer: number | null };
  check: { args: { start: number; patient?: boolean }; answer: Checked };
  code: { args: { step: number; change?: number | null }; answer: CodePane[] };
  details: { args: { step: number; what: What; target: number }; answer: Details | null };
  ends: { args: object; answer: EndVerdict[] | null };
  excerpt: { args: { step: number; op: number }; answer: Excerpt | null };
  frame: { args: { viewpoint: Viewpoint }; answer: Frame };
  inputs: { args: object; answer: string[] };
  morph: { args: { viewpoint: Viewpoint }; answer: MorphData };
  moves: { args: { start: number }; answer: MovePage };
  picture: { args: { step: number; input?: Input }; answer: PictureData };
  program: { args: { viewpoint: Viewpoint; focus?: number | null }; answer: Frame };
  program_details: { args: { what: What; target: number }; answer: Details | null };
  program_unfold: {
    args: { viewpoint: Viewpoint; focus: number | null; what: What; target: number };
    answer: FoldState;
  };
  rows: { args: { query?: string; start?: number; around?: number | null }; answer: Rows };
  search: { args: { query: string; start?: number }; answer: Found };
  source: { args: { step: number }; answer: Code[] };
  stop_check: { args: object; answer: null };
  text: {
    args: { step: number; change?: number | null; op?: number | null; around?: number | null };
    answer: Listing;
  };
  unfold: { args: { viewpoint: Viewpoint; what: What; target: number }; answer: FoldState };
  await_download: { args: object; answer: Download };
  cancel_download: { args: object; answer: null };
  start_download: {
    args: {
      format: string;
      steps: [number, number] | null;
      theme: string;
      scale: number;
      transparent: boolean;
      side?: "before" | "after" | null;
      width?: string | null;
      bare?: boolean;
      slides?: boolean;
      source?: boolean;
      values?: boolean;
    };
    answer: null;
  };
  act: { args: { action: "undo" | "restart" | "finish" | number }; answer: null };
  current_state: { args: object; answer: ExplorerState };
  ping: { args: object; answer: null };
}
