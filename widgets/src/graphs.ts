import { button, div, icon } from "./dom";
import type { MorphData, PaneData, Rect } from "./messages";
import { type Camera, Pane, type PaneEvents } from "./pane";
import { blend, eased, Player } from "./player";

export type GraphsEvents = Pick<PaneEvents, "pick" | "close">;

/** The graphs: one scene, two side by side, or the morph from one to the other. They pan and zoom together. */
export class Graphs {
  private readonly panes: [Pane, Pane];
  readonly element: HTMLElement;
  private scenes: PaneData[] = [];
  private player: Player | null = null;
  private slots = 1;
  private time = 1;
  private ends: Camera[] = [];
  /** "held" once the user has moved the camera. */
  private fitting: "change" | "whole" | "held" = "change";

  constructor(
    private readonly events: GraphsEvents,
    signal: AbortSignal,
  ) {
    const pan = (dx: number, dy: number) => this.move((pane) => pane.pan(dx, dy));
    const zoom = (factor: number, x: number, y: number) => this.zoom(factor, x, y);
    this.panes = [new Pane({ ...events, pan, zoom }), new Pane({ ...events, pan, zoom })];
    const tools = div(
      "hv-zoom",
      button(icon("minus"), "Zoom out (-)", () => this.zoom(0.8)),
      button(icon("plus"), "Zoom in (+, or Ctrl and the wheel)", () => this.zoom(1.25)),
      button("Fit", "Fit everything (0)", () => this.fitWhole()),
    );
    this.element = div("hv-graphs", ...this.panes.map((pane) => pane.element), tools);
    const observer = new ResizeObserver(() => this.aim());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** With a morph, `scenes` are where it starts and ends. */
  show(scenes: PaneData[], morph: MorphData | null, keepsCamera: boolean): void {
    const [first, second] = this.panes;
    const wasMorph = this.player !== null;
    this.scenes = scenes;
    second.element.hidden = morph !== null || scenes.length < 2;
    for (const [index, pane] of this.panes.entries()) {
      const scene = morph ? { label: "", markup: "" } : scenes[index];
      pane.draw(scene?.label ?? "", scene?.markup ?? "");
      if (!morph && this.events.close) pane.addFoldButtons();
    }
    this.player = morph && new Player(first.scene, morph.animation);
    this.slots = morph?.captions.length ?? 1;
    if (!keepsCamera || wasMorph !== (morph !== null)) this.fitting = "change";
    this.aim();
  }

  seek(time: number): void {
    this.time = time;
    this.player?.seek(time);
    this.follow();
  }

  zoom(factor: number, x = 0, y = 0): void {
    this.move((pane) => pane.zoom(factor, x, y));
  }

  fitWhole(): void {
    this.fitting = "whole";
    this.aim();
  }

  reveal(op: number): void {
    if (this.panes.filter((pane) => pane.reveal(op)).length) this.fitting = "held";
    this.follow();
  }

  private move(change: (pane: Pane) => void): void {
    this.fitting = "held";
    this.panes.forEach(change);
    this.follow();
  }

  private aim(): void {
    for (const pane of this.panes) pane.measure();
    const paneOf = (index: number) => this.panes[this.player ? 0 : index] as Pane;
    const magnification = this.element.closest(".hv-presenting") ? 2 : 1;
    const scales = this.scenes.map((scene, index) =>
      this.fitting === "whole"
        ? Math.min(paneOf(index).scaleToFit(scene.bounds), 2 * magnification)
        : paneOf(index).bestScale(scene, magnification),
    );
    // Side by side, one scale keeps an unchanged op the same size, unless that would dwarf the smaller graph.
    const scaleOf = (own: number) => (this.player ? own : Math.min(own, Math.max(Math.min(...scales), 0.8)));
    this.ends = this.scenes.map((scene, index) =>
      paneOf(index).framing(scene, scaleOf(scales[index] as number)),
    );
    if (this.player && this.scenes.length > 1) this.holdStillIfBothFit(magnification);
    this.follow();
  }

  /** A camera that stays put lets the eye see what moved. */
  private holdStillIfBothFit(magnification: number): void {
    const [before, after] = this.scenes as [PaneData, PaneData];
    const both = {
      ...after,
      bounds: union(before.bounds, after.bounds),
      change: union(before.change, after.change),
    };
    const scale = this.panes[0].bestScale(both, magnification);
    if (this.fitting !== "whole" && this.ends.every((end) => scale > 0.7 * end[2])) {
      this.ends = this.ends.map(() => this.panes[0].framing(both, scale));
    }
  }

  private follow(): void {
    const [start, end = start] = this.ends;
    if (!start || !end) return;
    const share = eased(this.time * this.slots);
    const cameras = this.player
      ? [start.map((value, axis) => blend(value, end[axis] as number, share)) as Camera]
      : this.ends;
    for (const [index, pane] of this.panes.entries()) {
      pane.look(this.fitting === "held" ? pane.camera : (cameras[index] ?? start));
    }
    if (this.player) this.panes[0].hideUnseenDetail(this.player.parts);
  }
}

function union(a: Rect, b: Rect): Rect {
  const [x, y] = [Math.min(a[0], b[0]), Math.min(a[1], b[1])];
  return [x, y, Math.max(a[0] + a[2], b[0] + b[2]) - x, Math.max(a[1] + a[3], b[1] + b[3]) - y];
}
