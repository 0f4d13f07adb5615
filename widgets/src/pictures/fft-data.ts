// What hlo_viz/widgets/pictures/fft.py makes. A null among numbers is NaN or infinite.

export interface FftData {
  kind: string;
  type: string;
  isInverse: boolean;
  facts: { title: string; rows: { name: string; value: string; how: string; isWrong: boolean }[] }[];
  /** The input and the output, unless they are empty. */
  buffers: Buffer[];
  ops: Call[];
  run: { device: string; clock: string | null; source: string; plots: Plots } | null;
  /** Why there is no run. */
  notice: string;
}

/** What the output holds at some point of the run. */
export type Contents = "unwritten" | "unscaled" | "final";

/** `shape`, `strides` and `indices` start with the batch. */
export interface Buffer {
  name: string;
  type: string;
  shape: number[];
  strides: number[];
  /** Bytes for one element. */
  width: number;
  isComplex: boolean;
  /** For a half spectrum, the length of the whole. */
  halfOf: number | null;
  /** Those that are drawn, for each axis. */
  indices: number[][];
  /** The drawn elements in row-major order, each as [real] or [real, imaginary]. */
  values: Partial<Record<Contents, (number | null)[][]>>;
}

export interface Call {
  id: number;
  name: string;
  result: string;
  stage: number;
  isOnChain: boolean;
  effect: "fills" | "scales" | null;
  outcome: string;
  seconds: number | null;
}

/** Each entry is the range of a stretch of elements, which in a short plot is one element. */
export interface Curve {
  name: string;
  low: (number | null)[];
  high: (number | null)[];
}

/** `count` is the number of elements plotted. `row` and `batch` are the number in one of those. */
export interface Plot {
  count: number;
  row: number;
  batch: number;
  extent: string;
  curves: Curve[];
}

export interface Plots {
  signal: Plot;
  spectrum: Plot;
  scaling: Plot | null;
  error: Plot & { largest: number | null; epsilons: number | null; reference: string; isRounding: boolean };
}

export function whole(count: number): string {
  return count.toLocaleString("en");
}

export function brief(value: number | null, digits = 3): string {
  if (value === null) return "not finite";
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-3 && size < 1e6);
  const text = isPlain ? `${Number(value.toPrecision(digits))}` : value.toExponential(1);
  return text.replaceAll("-", "−");
}
