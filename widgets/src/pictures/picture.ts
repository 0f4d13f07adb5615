import type { Moment } from "../morph";

/** What a picture may ask of the stepper around it. */
export interface Host {
  /** False in an exported page, where `update` rejects. */
  isLive: boolean;
  /** Aborts when the picture is taken away. */
  signal: AbortSignal;
  /** Outlives the picture, so that its own controls keep their places when the step or a lab's control changes. */
  memory: Map<string, unknown>;
  /** Lights these ops in the graph, and no others. */
  light(ops: number[]): void;
  /** Pans the graph to an op that is out of sight. */
  reveal(op: number): void;
  /** Pauses the morph, and moves it to `progress`, from 0 to 1. */
  seek(progress: number): void;
  /** Calls the picture's Python `make` again, with these options. */
  update<Data>(options: object): Promise<Data>;
}

export interface Picture {
  /** Called on each frame of the step's morph. */
  seek?(moment: Moment): void;
  /** Called when the user selects an op in the graph, or none. */
  select?(op: number | null): void;
}

/** Fills `element` from what the Python module of the same name made. */
export type DrawPicture<Data> = (element: HTMLElement, data: Data, host: Host) => Picture;
