import { clamp, div, fill, svg } from "./dom";
import type { Target } from "./link";
import type { PaneData, Rect } from "./messages";
import type { Part } from "./player";

/** The point of the scene at the pane's centre, and pixels per scene unit. */
export type Camera = [x: number, y: number, scale: number];

export interface PaneEvents {
  /** A box was clicked, or the background if it is null. */
  pick(target: Target | null): void;
  close?(op: number): void;
  pan(dx: number, dy: number): void;
  /** Zooms about a point, given in pixels from the pane's centre. */
  zoom(factor: number, x: number, y: number): void;
}

const TARGETS = ["op", "value", "folded", "group", "block", "users"] as const;
const MARGIN = 12;
const DRAG_PIXELS = 4;
/** Below this scale, text and arrowheads are smudges. */
const READABLE = 0.25;
/** How far a badge or a port's number sticks out. */
const OVERHANG = 12;

/** A window on a scene, which can be dragged and zoomed. */
export class Pane {
  readonly scene = svg("g", { class: "hv-scene" });
  readonly label = div("hv-pane-label");
  private readonly canvas = svg("svg", { class: "hv-canvas" }, this.scene);
  readonly element = div("hv-pane", this.label, this.canvas);
  camera: Camera = [0, 0, 1];
  private size: [number, number] = [1, 1];

  constructor(private readonly events: PaneEvents) {
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** Shows a scene. Its markup comes from hlo_viz/draw/marks/elements.py, which escapes all text. */
  draw(label: string, markup: string): void {
    fill(this.label, label);
    this.scene.innerHTML = markup;
    this.scene.classList.remove("hv-distant");
  }

  addFoldButtons(): void {
    for (const holder of this.scene.querySelectorAll(".holder:has(> .name)")) {
      const x = Number(holder.firstElementChild?.getAttribute("width")) - 21;
      const parts = [
        svg("title", {}, "Fold"),
        svg("rect", { width: 16, height: 16, rx: 4 }),
        svg("path", { d: "M4 8h8" }),
      ];
      holder.append(svg("g", { class: "hv-fold-button", transform: `translate(${x} 5)` }, ...parts));
    }
  }

  measure(): void {
    this.size = [Math.max(this.canvas.clientWidth, 1), Math.max(this.canvas.clientHeight, 1)];
  }

  scaleToFit([, , width, height]: Rect): number {
    return Math.min(this.size[0] / width, this.size[1] / height);
  }

  /** A camera on the change, with no empty margin on one side while the scene runs off the other. */
  framing({ bounds, change }: PaneData, scale: number): Camera {
    const centre = (axis: 0 | 1) => {
      const start = bounds[axis];
      const length = bounds[axis + 2] as number;
      const half = this.size[axis] / scale / 2;
      const changed = change[axis + 2] as number;
      const wanted = change[axis] + (axis ? Math.min(changed / 2, half) : changed / 2);
      return length <= 2 * half ? start + length / 2 : clamp(wanted, start + half, start + length - half);
    };
    return [centre(0), centre(1), scale];
  }

  /** Leaves out the small parts that nobody can see: text is laid out again whenever its scale changes. */
  hideUnseenDetail(parts: Part[], legible: number): void {
    const [middleX, middleY, magnification] = this.camera;
    const [across, down] = [this.size[0] / magnification / 2, this.size[1] / magnification / 2];
    this.scene.classList.toggle("hv-distant", magnification < READABLE);
    for (const { element, pose } of parts) {
      const frame = element.firstElementChild;
      if (!(frame instanceof SVGRectElement) || element.parentNode !== this.scene) continue;
      const [x = 0, y = 0, scale = 1] = pose;
      const [right, bottom] = [x + frame.width.baseVal.value, y + frame.height.baseVal.value];
      const distance = Math.max(
        x - middleX - across,
        middleX - across - right,
        y - middleY - down,
        middleY - down - bottom,
      );
      element.classList.toggle(
        "hv-outline",
        distance > OVERHANG || scale * magnification < (scale < 1 ? legible : READABLE),
      );
    }
  }

  look(camera: Camera): void {
    const [x, y, scale] = camera;
    this.camera = camera;
    const [left, top] = [this.size[0] / 2 - x * scale, this.size[1] / 2 - y * scale];
    this.scene.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
  }

  pan(dx: number, dy: number): void {
    const [x, y, scale] = this.camera;
    this.look([x - dx / scale, y - dy / scale, scale]);
  }

  zoom(factor: number, aboutX: number, aboutY: number): void {
    const [x, y, scale] = this.camera;
    const next = clamp(scale * factor, 0.03, 6);
    this.look([x + aboutX / scale - aboutX / next, y + aboutY / scale - aboutY / next, next]);
  }

  /** Pans to an op's box if that is out of sight, and says whether it did. */
  reveal(op: number): boolean {
    const box = this.scene.querySelector<SVGGElement>(
      `:is(.op, .group, .holder):is([data-op="${op}"], [data-folded="${op}"], [data-group="${op}"])`,
    );
    box?.classList.remove("hv-outline");
    const frame = box?.getBoundingClientRect();
    if (!frame?.width) return false;
    const view = this.canvas.getBoundingClientRect();
    // As little as brings it in, and its top left corner if it is too large.
    const shift = (start: number, end: number, low: number, high: number) =>
      Math.max(Math.min(0, high - MARGIN - end), low + MARGIN - start);
    const isInSight =
      frame.left >= view.left &&
      frame.right <= view.right &&
      frame.top >= view.top &&
      frame.bottom <= view.bottom;
    if (!isInSight)
      this.pan(
        shift(frame.left, frame.right, view.left, view.right),
        shift(frame.top, frame.bottom, view.top, view.bottom),
      );
    return !isInSight;
  }

  private press(down: PointerEvent): void {
    if (down.button !== 0) return;
    const gesture = new AbortController();
    const options = { signal: gesture.signal };
    let last = down;
    this.canvas.setPointerCapture(down.pointerId);
    const move = (event: PointerEvent) => {
      const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
      if (last === down && distance < DRAG_PIXELS) return;
      this.events.pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    this.canvas.addEventListener("pointermove", move, options);
    this.canvas.addEventListener(
      "pointerup",
      () => {
        if (last === down) this.click(down.target as Element);
      },
      options,
    );
    this.canvas.addEventListener("lostpointercapture", () => gesture.abort(), options);
  }

  private click(element: Element): void {
    const box = element.closest<SVGGElement>(TARGETS.map((what) => `[data-${what}]`).join());
    const what = TARGETS.find((name) => box?.dataset[name] !== undefined);
    const target = what ? { what, target: Number(box?.dataset[what]) } : null;
    if (target && (what === "group" || element.closest(".hv-fold-button")))
      this.events.close?.(target.target);
    else this.events.pick(target);
  }

  /** Zooms on Ctrl and the wheel. A plain wheel is left to scroll the notebook. */
  private wheel(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { x, y, width, height } = this.canvas.getBoundingClientRect();
    const factor = Math.exp(-clamp(event.deltaY, -50, 50) / 200);
    this.events.zoom(factor, event.clientX - x - width / 2, event.clientY - y - height / 2);
  }
}
