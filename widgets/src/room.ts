// How much may be drawn: hlo_viz/draw/select/fitting.py folds a graph to fit this.

import type { FoldState, PaneData, RoomSize } from "./messages";

/** The smallest words of a scene are this high, in its own units. */
const SMALLEST_WORD = 12;
export const PANE_LABEL = 24;
/** Rooms are rounded down to this, so that a small change of size asks for nothing new. */
const GRAIN = 20;

export const NO_FOLDS: FoldState = { revealed: [], opened: [], closed: [], closedEarlier: [] };

/** The least scale at which a scene can be read: from a laptop, or from the back of a room. */
export function legibleScale(element: Element): number {
  return (element.closest(".hv-presenting") ? 14 : 10) / SMALLEST_WORD;
}

/** A size in pixels as a room in a scene's units. Before and after stand in one that `isShared`. */
export function roomOf(element: Element, width: number, height: number, isShared: boolean): RoomSize {
  const units = (pixels: number) =>
    Math.max(Math.floor((pixels - 4) / legibleScale(element) / GRAIN), 12) * GRAIN;
  return [units(width), units(height), isShared];
}

/** How many times too large the scenes are for a room, and whether they do better one above the other. */
export function overflow(
  panes: PaneData[],
  [width, height, isShared]: RoomSize,
): { excess: number; isStacked: boolean } {
  const widths = panes.map(({ bounds }) => bounds[2]);
  const heights = panes.map(({ bounds }) => bounds[3]);
  const widest = Math.max(...widths);
  const tallest = Math.max(...heights);
  if (!isShared || panes.length < 2)
    return { excess: Math.max(widest / width, tallest / height), isStacked: false };
  const total = (sizes: number[]) => sizes.reduce((sum, size) => sum + size);
  const beside = Math.max(total(widths) / width, (tallest + PANE_LABEL) / height);
  const stacked = Math.max(widest / width, (total(heights) + 2 * PANE_LABEL) / height);
  const isStacked = beside > Math.max(stacked, 1);
  return { excess: isStacked ? stacked : beside, isStacked };
}

export function withClosed(folds: FoldState, id: number): FoldState {
  const others = (ids: number[]) => ids.filter((each) => each !== id);
  return { ...folds, opened: others(folds.opened), closed: [...folds.closed, id] };
}
