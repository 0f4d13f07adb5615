import { MODES } from "./header";
import type { Stepper } from "./stepper";

/** What each key does in a stepper. docs/reference/stepper.md lists them. */
export function stepperKeys(stepper: Stepper, root: HTMLElement): Record<string, () => void> {
  const { transport, header, selection } = stepper;
  const { graphs } = stepper.stage;
  // Some clickers send the arrows for left and right.
  const arrow = (by: 1 | -1) => () =>
    root.matches(".hv-presenting") ? stepper.advance(by) : stepper.turn(by);
  const nudge = (by: 1 | -1) => () => {
    if (transport.hasBeats) transport.nudge(by);
  };
  const play = (by: 1 | -1) => () => {
    if (!transport.element.hidden) transport.toggle(by);
  };
  return {
    ...Object.fromEntries(MODES.map((mode, index) => [index + 1, () => stepper.setMode(mode)])),
    ArrowRight: arrow(1),
    ArrowLeft: arrow(-1),
    ArrowDown: () => stepper.advance(1),
    PageDown: () => stepper.advance(1),
    ArrowUp: () => stepper.advance(-1),
    PageUp: () => stepper.advance(-1),
    Home: () => stepper.go(stepper.neighbour("first")),
    End: () => stepper.go(stepper.neighbour("last")),
    ",": nudge(-1),
    ".": nudge(1),
    " ": play(1),
    r: play(-1),
    u: () => stepper.toggleUnfolded(),
    v: () => header.toggleValues(),
    f: () => stepper.present(),
    "/": () => header.search.focus(),
    "+": () => graphs.zoom(1.25),
    "=": () => graphs.zoom(1.25),
    "-": () => graphs.zoom(0.8),
    0: () => graphs.fitWhole(),
    Escape: () => selection.pick(null),
  };
}
