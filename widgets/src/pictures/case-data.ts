// What hlo_viz/widgets/pictures/case.py makes.

export interface Branch {
  number: number;
  label: string;
  ops: number[];
}

/** So many branches have their tests. The rest are in `case`, or there is just one and it is gone. */
export interface State {
  tests: number;
  case: { op: number; name: string } | null;
}

export interface Path {
  branch: number;
  comparisons: number;
  /** Whether the last comparison held. */
  matched: boolean;
  result: string | null;
}

export interface Run {
  index: number;
  before: Path;
  after: Path;
}

export interface CaseData {
  index: string;
  branches: Branch[];
  tests: { number: number; ops: number[] }[];
  before: State;
  after: State;
  runs: Run[];
  given: string[];
}
