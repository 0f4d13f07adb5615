// Shows a picture of hlo_viz/draw/marks/canvas.py, and lets the reader point and choose in it.

import { clamp, div, fill, html, messageOf, svg, textButton } from "./dom";
import type { Choice, PictureData } from "./messages";
import { type Chosen, holds, type Part, Player } from "./player";

export interface PictureEvents {
  /** Lights these ops in the graph, and no others. */
  light(ops: number[]): void;
  reveal(op: number): void;
  select(op: number): void;
  seek(time: number): void;
  chose(): void;
  tryOtherInputs(): void;
}

const CONTROL_HEIGHT = 22;

/** The pane that holds a rewrite's own picture. */
export class PictureView {
  private readonly drawing = svg("g");
  private readonly controls = svg("g");
  private readonly sheet = svg(
    "svg",
    { class: "hv-picture-canvas", role: "group", "aria-label": "Picture" },
    this.drawing,
    this.controls,
  );
  readonly element = div("hv-picture-pane");
  data: PictureData | null = null;
  private player: Player | null = null;
  private parts = new Map<Element, Part>();
  private refreshers: ((chosen: Chosen) => void)[] = [];
  /** The marks that stand for each value, the topmost first. */
  private readonly tabStops = new Map<string, SVGElement[]>();
  private pointed: Part[] = [];
  private selected: Chosen = {};
  private time = 1;
  private lit = "";

  /** `kept` holds the reader's choices, which outlast the step. */
  constructor(
    readonly kept: Chosen,
    private readonly events: PictureEvents,
  ) {
    const { drawing } = this;
    drawing.addEventListener("pointerover", (event) => this.point(this.under(event)));
    drawing.addEventListener("pointerleave", () => this.point([]));
    drawing.addEventListener("click", (event) => this.click(this.under(event)));
    // Not on the drawing: Chromium lets Tab stop at any SVG element that listens for the focus.
    this.element.addEventListener("focusin", (event) => {
      if ((event.target as Element).matches(".hv-pointable:focus-visible"))
        this.point(this.under(event).slice(-1));
    });
    this.element.addEventListener("focusout", (event) => {
      if (this.under(event).length) this.point([]);
    });
    drawing.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.click(this.under(event).slice(-1));
    });
    this.sheet.addEventListener("click", (event) => {
      if (event.target === this.sheet) this.click([]);
    });
  }

  /** Shows a picture, or the Error that says why there is none, at least on the input that was chosen. */
  show(data: PictureData | Error | null, isInputChosen: boolean): void {
    if (data && data === this.data) return;
    this.data = null;
    this.player = null;
    this.pointed = [];
    this.selected = {};
    this.lit = "";
    this.parts.clear();
    this.tabStops.clear();
    if (!data || data instanceof Error) {
      const way =
        data && isInputChosen && div("", textButton("Try the other inputs", this.events.tryOtherInputs));
      fill(
        this.element,
        div("hv-absent", data ? messageOf(data) : "This step has no picture of its own.", way),
      );
      return;
    }
    this.data = data;
    this.sheet.setAttribute("viewBox", `0 0 ${data.size.join(" ")}`);
    this.player = new Player(this.drawing, data.animation);
    this.parts = new Map(this.player.parts.map((part) => [part.element, part]));
    this.refreshers = [];
    fill(this.controls, ...data.choices.map((choice) => this.control(choice)));
    this.offerToKeyboard();
    fill(this.element, this.sheet);
    this.refresh();
  }

  seek(time: number): void {
    this.time = time;
    this.player?.seek(time);
    this.light();
  }

  /** Follows the value that an op stands for. An op that several share, such as a fork, stands for none. */
  select(op: number | null): void {
    this.selected = {};
    for (const { name, low, ops, control } of this.data?.choices ?? []) {
      const owners = ops.flatMap((each, index) => (op !== null && each.includes(op) ? [low + index] : []));
      if (control === "point" && owners.length === 1) this.selected[name] = owners[0] as number;
    }
    for (const { element, behaviour } of this.parts.values()) {
      const isOwner = op !== null && (behaviour.ops?.includes(op) ?? false);
      const isNew = isOwner && !element.classList.contains("hv-chosen");
      element.classList.toggle("hv-chosen", isOwner);
      if (isNew && behaviour.seek !== undefined) this.events.seek(behaviour.seek);
    }
    this.lit = "";
    this.refresh();
  }

  /** Makes Tab stop once for each value, at a mark that is drawn now. */
  chooseTabStops(isDrawn = (mark: Element) => mark.getBoundingClientRect().width > 0): void {
    for (const [label, marks] of this.tabStops) {
      const stop = marks.find(isDrawn) ?? marks[0];
      const name = stop?.querySelector("title")?.textContent ?? label;
      const attributes = { tabindex: "0", role: "button", "aria-label": name };
      for (const [attribute, value] of Object.entries(attributes)) {
        stop?.setAttribute(attribute, value);
        for (const mark of marks) if (mark !== stop) mark.removeAttribute(attribute);
      }
    }
  }

  /** The value of each choice: what is pointed at, else selected, else kept, else its default. */
  private get chosen(): Chosen {
    const pointed = Object.assign({}, ...this.pointed.map((part) => part.behaviour.key));
    const values = (this.data?.choices ?? []).map(({ name, control, low, high, value }) => {
      const followed = control === "point" ? (pointed[name] ?? this.selected[name]) : null;
      const wanted = followed ?? this.kept[name];
      return [name, typeof wanted === "number" && low <= wanted && wanted <= high ? wanted : value];
    });
    return Object.fromEntries(values);
  }

  private controlOf(name: string): Choice["control"] | undefined {
    return this.data?.choices.find((choice) => choice.name === name)?.control;
  }

  /** The parts that an event passed through, from the outside in. */
  private under(event: Event): Part[] {
    return event
      .composedPath()
      .flatMap((element) => this.parts.get(element as Element) ?? [])
      .reverse();
  }

  private point(parts: Part[]): void {
    this.pointed = parts;
    for (const [name, value] of parts.flatMap((part) => Object.entries(part.behaviour.key ?? {})))
      if (this.controlOf(name) === "number") this.keep(name, value);
    this.refresh();
  }

  private click(parts: Part[]): void {
    const key: Record<string, number> = Object.assign({}, ...parts.map((part) => part.behaviour.key));
    const ops = parts.findLast((part) => part.behaviour.ops)?.behaviour.ops?.slice(0, 1) ?? [];
    for (const { name, control, low, ops: lit } of this.data?.choices ?? []) {
      const value = key[name];
      if (control === "point") this.keep(name, value === this.kept[name] ? null : (value ?? null));
      else if (value !== undefined) this.keep(name, value);
      if (control === "point" && value !== undefined) ops.push(...(lit[value - low] ?? []).slice(-1));
    }
    const time = parts.findLast((part) => part.behaviour.seek !== undefined)?.behaviour.seek;
    if (time !== undefined) this.events.seek(time);
    // A mark that chooses nothing and plays nothing just stands for its op.
    const isPlain = time === undefined && !Object.keys(key).length;
    const [op] = ops;
    if (op !== undefined && isPlain) this.events.select(op);
    else if (op !== undefined) this.events.reveal(op);
    this.refresh();
  }

  private keep(name: string, value: number | null): void {
    this.kept[name] = value;
    this.events.chose();
  }

  private refresh(): void {
    const { chosen } = this;
    const followed = Object.keys(chosen).filter(
      (name) => this.controlOf(name) === "point" && chosen[name] !== null,
    );
    this.player?.choose(chosen);
    for (const { element, behaviour } of this.parts.values()) {
      const { key } = behaviour;
      if (key)
        element.classList.toggle(
          "hv-dim",
          followed.some((name) => name in key && key[name] !== chosen[name]),
        );
    }
    for (const refresh of this.refreshers) refresh(chosen);
    this.light();
  }

  private light(): void {
    if (!this.data) return;
    const { chosen } = this;
    const pointedOps = this.pointed.findLast((part) => part.behaviour.ops)?.behaviour.ops;
    const [, runningOps = []] = this.data.lit.findLast(([time]) => time < this.time) ?? [];
    const chosenOps = this.data.choices.flatMap(({ name, low, ops }) => {
      const value = chosen[name];
      return typeof value === "number" ? (ops[value - low] ?? []) : [];
    });
    const ops = pointedOps ?? [...runningOps, ...chosenOps];
    if (`lit ${ops}` !== this.lit) this.events.light(ops);
    this.lit = `lit ${ops}`;
  }

  private control({ name, label, control, low, high, place, when }: Choice): SVGElement | null {
    if (!place) return null;
    const type = control === "slider" ? "range" : "number";
    const input = html("input", { type, min: low, max: high, title: label, "aria-label": label });
    const holder = svg(
      "foreignObject",
      { x: place[0], y: place[1], width: place[2], height: CONTROL_HEIGHT },
      input,
    );
    input.addEventListener("input", () => {
      if (!input.value) return;
      this.keep(name, clamp(Math.floor(input.valueAsNumber), low, high));
      this.refresh();
    });
    input.addEventListener("blur", () => this.refresh());
    this.refreshers.push((chosen) => {
      input.value = `${chosen[name]}`;
      holder.style.display = holds(when, chosen) ? "" : "none";
    });
    return holder;
  }

  /** Gives a tab stop to each value that has no control of its own. */
  private offerToKeyboard(): void {
    for (const { element, behaviour } of [...this.parts.values()].reverse()) {
      const [name = "", value] = Object.entries(behaviour.key ?? {})[0] ?? [];
      const isChoice = ["point", "click"].includes(`${this.controlOf(name)}`);
      if (name || behaviour.ops || behaviour.seek !== undefined) element.classList.add("hv-pointable");
      const label = isChoice ? `${name} ${value}` : behaviour.seek !== undefined && `time ${behaviour.seek}`;
      if (label) this.tabStops.set(label, [...(this.tabStops.get(label) ?? []), element]);
    }
    // Measuring here would lay the picture out twice.
    this.chooseTabStops(() => true);
  }
}
