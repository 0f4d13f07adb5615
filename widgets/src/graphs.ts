import { button, clamp, div, icon } from "./dom";
import type { MorphData, PaneData, Rect, RoomSize } from "./messages";
import { type Camera, Pane, type PaneEvents } from "./pane";
import { blend, eased, Player } from "./player";
import { legibleScale, overflow, PANE_LABEL } from "./room";

export type GraphsEvents = Pick<PaneEvents, "pick" | "close"> & { unfold?(): void };

/** A small graph grows to this many times the legible scale. */
const LARGEST = 1.6;

/** The graphs: one scene, two side by side, or the morph from one to the other. They pan and zoom together. */
export class Graphs {
  private readonly panes: [Pane, Pane];
  readonly element: HTMLElement;
  readonly unfolder = button("Unfold", "Draw more than fits (U)", () => this.events.unfold?.());
  private scenes: PaneData[] = [];
  private player: Player | null = null;
  private revealed: number | null = null;
  private slots = 1;
  private time = 1;
  /** The camera that suits each scene. A morph goes from the first to the second. */
  private ends: Camera[] = [];
  /** What the camera frames. It is "held" once the user moves it, and "revealing" after going to an op. */
  private fitting: "change" | "whole" | "held" | "revealing" = "change";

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
      events.unfold && this.unfolder,
      button("Fit", "Fit everything (0)", () => this.fitWhole()),
    );
    this.element = div("hv-graphs", ...this.panes.map((pane) => pane.element), tools);
    const observer = new ResizeObserver(() => {
      if (this.fitting === "revealing") this.fitting = "change";
      this.aim();
      if (this.revealed !== null) this.reveal(this.revealed);
    });
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** Draws the scenes, or a morph that goes from the first of them to the second. */
  show(scenes: PaneData[], morph: MorphData | null, keepsCamera: boolean): void {
    const [first, second] = this.panes;
    const wasMorph = this.player !== null;
    this.scenes = scenes;
    this.revealed = null;
    second.element.hidden = morph !== null || scenes.length < 2;
    for (const [index, pane] of this.panes.entries()) {
      const scene = morph ? { label: "", markup: "" } : scenes[index];
      pane.draw(scene?.label ?? "", scene?.markup ?? "");
      if (!morph && this.events.close) pane.addFoldButtons();
    }
    this.player = morph && new Player(first.scene, morph.animation);
    this.slots = morph?.captions.length ?? 1;
    if (!keepsCamera || this.fitting !== "held" || wasMorph !== (morph !== null)) this.fitting = "change";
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
    this.revealed = op;
    for (const pane of this.panes) {
      const hasPanned = pane.reveal(op);
      if (hasPanned && this.fitting !== "held") this.fitting = "revealing";
    }
    this.follow();
  }

  private move(change: (pane: Pane) => void): void {
    this.fitting = "held";
    this.panes.forEach(change);
    this.follow();
  }

  /** Arranges the panes and aims their cameras. Unless the user asks, no word gets too small to read. */
  private aim(): void {
    const { scenes, element } = this;
    if (!scenes.length || !element.clientWidth) return;
    const legible = legibleScale(element);
    const room: RoomSize = [
      (element.clientWidth - 2) / legible,
      (element.clientHeight - 2) / legible,
      !this.player,
    ];
    const { excess, isStacked } = overflow(scenes, room);
    element.classList.toggle("hv-stacked", isStacked);
    for (const [index, pane] of this.panes.entries()) {
      const [, , width = 1, height = 1] = scenes[index]?.bounds ?? [];
      pane.element.style.flexGrow = `${isStacked ? height + PANE_LABEL : width}`;
    }
    for (const pane of this.panes) pane.measure();
    const paneOf = (index: number) => this.panes[this.player ? 0 : index] as Pane;
    const fitted = Math.min(...scenes.map((scene, index) => paneOf(index).scaleToFit(scene.bounds)));
    const scale = clamp(fitted, this.fitting === "whole" && excess > 1 ? 0 : legible, LARGEST * legible);
    this.ends = scenes.map((scene, index) => paneOf(index).framing(scene, scale));
    const [before, after] = scenes;
    if (this.player && before && after) {
      // A camera that stays put lets the eye see what moved.
      const both = { ...after, bounds: union(before.bounds, after.bounds) };
      const shared = Math.min(this.panes[0].scaleToFit(both.bounds), scale);
      if (shared >= legible) this.ends = scenes.map(() => this.panes[0].framing(both, shared));
    }
    this.follow();
  }

  /** Puts the cameras where they belong at this time of the morph. */
  private follow(): void {
    const [start, end = start] = this.ends;
    if (!start || !end) return;
    const share = eased(this.time * this.slots);
    const cameras = this.player
      ? [start.map((value, axis) => blend(value, end[axis] as number, share)) as Camera]
      : this.ends;
    const staysPut = this.fitting === "held" || this.fitting === "revealing";
    for (const [index, pane] of this.panes.entries())
      pane.look(staysPut ? pane.camera : (cameras[index] ?? start));
    if (this.player) this.panes[0].hideUnseenDetail(this.player.parts, legibleScale(this.element));
  }
}

function union(a: Rect, b: Rect): Rect {
  const x = Math.min(a[0], b[0]);
  const y = Math.min(a[1], b[1]);
  return [x, y, Math.max(a[0] + a[2], b[0] + b[2]) - x, Math.max(a[1] + a[3], b[1] + b[3]) - y];
}
