// All that decides what the stepper shows, and each way in which that can change. Nothing here has effects.

import type { Colouring, FoldState, Input, Mode, RoomSize, Shown, Viewpoint } from "./messages";
import { NO_FOLDS } from "./room";

/** Which change to show. Until the reader chooses, it is the "opening" one, which matters most. */
export type ChangeWish = number | "opening" | "last";

export interface ViewState {
  readonly step: number;
  readonly mode: Mode;
  readonly change: ChangeWish;
  /** For each wrong step, the change that makes the difference. */
  readonly guilty: Readonly<Record<number, number>>;
  readonly folds: FoldState;
  readonly isUnfolded: boolean;
  readonly room: RoomSize | undefined;
  /** The input that the reader chose. While it is null, a picture takes the first that reaches its op. */
  readonly input: Input;
  readonly hasValues: boolean;
  readonly colouring: Colouring;
  /** The line or op about which the text is shown, if not about the change. */
  readonly textPlace: { op?: number; around?: number };
}

const UNFOLDED: RoomSize = [40000, 4000, true];

export function firstState(step: number, mode: Mode, shown: Shown): ViewState {
  return {
    step,
    mode,
    change: shown.change ?? "opening",
    guilty: {},
    folds: shown.folds ?? NO_FOLDS,
    isUnfolded: false,
    room: undefined,
    input: shown.input ?? null,
    hasValues: shown.values ?? false,
    colouring: shown.colouring ?? null,
    textPlace: {},
  };
}

/** Turns to a step. The reader's folds last, unless they would hide its change. A counterexample does not. */
export function atStep(state: ViewState, step: number): ViewState {
  if (step === state.step) return state;
  const { opened, closed, closedEarlier } = state.folds;
  const folds = { revealed: [], opened, closed: [], closedEarlier: [...closed, ...closedEarlier] };
  const turned: ViewState = { ...state, step, change: "opening", folds, textPlace: {} };
  return state.input === "counterexample" ? withValues(turned, false) : turned;
}

export function atChange(state: ViewState, change: ChangeWish): ViewState {
  return { ...state, change, textPlace: {}, folds: { ...state.folds, revealed: [] } };
}

/** Turns the values on or off. Text and code have no place for them, so the graphs take over. */
export function withValues(state: ViewState, hasValues: boolean): ViewState {
  if (hasValues) return { ...state, hasValues, mode: hasGraphs(state.mode) ? state.mode : "compare" };
  return { ...state, hasValues, input: state.input === "counterexample" ? null : state.input };
}

export function withCounterexample(state: ViewState): ViewState {
  return { ...withValues(state, true), input: "counterexample" };
}

export function hasGraphs(mode: Mode): boolean {
  return mode !== "text" && mode !== "code";
}

export function hasMorph(mode: Mode): boolean {
  return mode === "morph" || mode === "picture";
}

/** What to ask the kernel to draw. The graphs show the input that the picture shows, which is `pictured`. */
export function viewpointOf(state: ViewState, pictured: Input = null): Viewpoint {
  const { step, folds, colouring } = state;
  return {
    step,
    change: typeof state.change === "number" ? state.change : state.guilty[step],
    folds,
    room: state.isUnfolded ? UNFOLDED : state.room,
    colouring,
    input: state.hasValues ? (state.input ?? pictured ?? 0) : null,
  };
}

/** A key that two states share if they show the same. */
export function keyOf(state: ViewState): string {
  return JSON.stringify([viewpointOf(state), state.change, state.mode, state.input, state.textPlace]);
}

/** What the reader has set, while `change` is on screen. What is as it began is left out. */
export function shownOf(state: ViewState, change: number): Shown {
  const shown: Shown = {};
  if (Object.values(state.folds).flat().length) shown.folds = state.folds;
  if (state.room) shown.room = viewpointOf(state).room;
  if (state.change !== "opening") shown.change = state.change === "last" ? change : state.change;
  if (state.colouring) shown.colouring = state.colouring;
  if (state.input !== null) shown.input = state.input;
  if (state.hasValues) shown.values = true;
  return shown;
}
