// Walks through the recorded run, op by op.

import { button, clamp, div, fill, html, icon } from "../dom";
import type { Moment } from "../morph";
import { brief, type Call, type Contents } from "./fft-data";
import type { Host } from "./picture";

const OP_MS = 900;

export class Cursor {
  readonly bar: HTMLElement;
  /** Each op with its time. */
  readonly sheet: HTMLElement;
  private readonly status = html("div", { class: "hv-fft-status", role: "status" });
  private readonly playButton = button(icon("play"), "Run op by op", () => this.togglePlaying());
  private readonly chips: HTMLElement[];
  private readonly rows: HTMLElement[];
  /** How many ops have run. */
  private done = -1;
  private progress = 1;
  private timer = 0;

  constructor(
    private readonly ops: Call[],
    clock: string | null,
    private readonly host: Host,
    private readonly onMove: (contents: Contents) => void,
  ) {
    const longest = Math.max(...ops.map((op) => op.seconds ?? 0));
    const target = (op: Call, place: number, className: string, content: Node | string) => {
      const element = button(content, `Run up to ${op.name}`, () => this.choose(place + 1));
      element.className = `${className}${op.isOnChain ? " hv-fft-chained" : ""}`;
      return element;
    };
    this.chips = ops.map((op, place) => target(op, place, "hv-fft-chip", op.result || op.name));
    this.rows = ops.map((op, place) => target(op, place, "hv-fft-call", timedRow(op, longest)));
    this.bar = div(
      "hv-fft-cursor",
      div("hv-fft-chips", ...this.chips),
      div(
        "hv-fft-now",
        button(icon("first"), "Before the first op", () => this.choose(0)),
        button(icon("previous"), "Previous op", () => this.choose(this.done - 1)),
        button(icon("next"), "Next op", () => this.choose(this.done + 1)),
        this.playButton,
        this.status,
      ),
    );
    const method = clock
      ? `One run, timed with ${clock}. Copies between host and device are left out.`
      : "Times are measured for runtime calls, in a live notebook.";
    const order = ops.some((op) => op.isOnChain) ? " ◆ marks an op that waits for the chain." : "";
    this.sheet = div("hv-fft-calls", ...this.rows, div("hv-fft-key", method + order));
    host.signal.addEventListener("abort", () => this.pause());
    this.moveTo(ops.length);
  }

  /** While the morph plays, an op runs as it appears. */
  seek({ slot, share, progress }: Moment): void {
    if (progress === this.progress) return;
    this.progress = progress;
    this.pause();
    const count = (test: (op: Call) => boolean) => this.ops.filter(test).length;
    const played = count((op) => op.stage < slot) + Math.ceil(share * count((op) => op.stage === slot));
    const done = progress === 1 ? this.ops.length : played;
    if (done !== this.done) this.moveTo(done);
    this.light(progress < 1);
  }

  select(id: number | null): void {
    const place = this.ops.findIndex((op) => op.id === id);
    if (place < 0) return;
    this.pause();
    this.moveTo(place + 1);
    this.light(true);
  }

  private choose(done: number): void {
    this.pause();
    this.visit(done);
  }

  /** The graph has to be whole for the cursor to walk through it. */
  private visit(done: number): void {
    if (this.progress !== 1) this.host.seek(1);
    this.moveTo(done);
    this.light(true);
    const op = this.ops[this.done - 1];
    if (op) this.host.reveal(op.id);
  }

  private light(isOn: boolean): void {
    const op = this.ops[this.done - 1];
    this.host.light(op && isOn ? [op.id] : []);
  }

  private togglePlaying(): void {
    if (this.timer) {
      this.pause();
      return;
    }
    this.choose((this.done % this.ops.length) + 1);
    fill(this.playButton, icon("pause"));
    const advance = () => (this.done < this.ops.length ? this.visit(this.done + 1) : this.pause());
    this.timer = setInterval(advance, OP_MS);
  }

  private pause(): void {
    if (!this.timer) return;
    clearInterval(this.timer);
    this.timer = 0;
    fill(this.playButton, icon("play"));
  }

  private moveTo(wanted: number): void {
    const done = clamp(wanted, 0, this.ops.length);
    this.done = done;
    this.bar.dataset.done = `${done}`;
    for (const list of [this.chips, this.rows]) {
      for (const [place, each] of list.entries()) {
        each.dataset.state = place < done - 1 ? "done" : place < done ? "current" : "waiting";
      }
    }
    const op = this.ops[done - 1];
    if (op) fill(this.status, html("code", {}, op.name), ` → ${op.outcome}`);
    else fill(this.status, "No op has run yet.");
    const ahead = this.ops.slice(done).map((each) => each.effect);
    this.onMove(ahead.includes("fills") ? "unwritten" : ahead.includes("scales") ? "unscaled" : "final");
  }
}

function timedRow({ name, result, outcome, seconds }: Call, longest: number): HTMLElement {
  const bar = html("span", { class: "hv-fft-bar" });
  bar.style.width = `${(100 * (seconds ?? 0)) / (longest || 1)}%`;
  return html(
    "span",
    {},
    html("span", {}, html("code", {}, result ? `${result} = ${name}` : name), html("small", {}, outcome)),
    html("span", {}, seconds !== null && bar),
    html("span", { class: "hv-fft-time" }, seconds !== null && duration(seconds)),
  );
}

function duration(seconds: number): string {
  if (seconds >= 1) return `${brief(seconds)} s`;
  return seconds >= 1e-3 ? `${brief(seconds * 1e3)} ms` : `${brief(seconds * 1e6)} µs`;
}
