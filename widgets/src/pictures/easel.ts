import { div, fill, messageOf } from "../dom";
import { PICTURES } from ".";
import type { Host, Picture } from "./picture";

/** The place beside the graph where a step's picture stands. */
export class Easel {
  readonly element = div("hv-easel");
  picture: Picture = {};
  private lifetime = new AbortController();

  constructor(signal: AbortSignal) {
    signal.addEventListener("abort", () => this.clear());
  }

  /** `data` is an Error where the kernel could not make the picture. */
  show(kind: string | null, data: unknown, host: Omit<Host, "signal">): void {
    const draw = kind && PICTURES[kind];
    const { scrollTop } = this.element;
    this.clear();
    if (!draw || data instanceof Error) {
      fill(this.element, div("hv-absent", draw ? messageOf(data) : "This step has no picture of its own."));
      return;
    }
    const sheet = div(`hv-picture hv-${kind}`);
    fill(this.element, sheet);
    this.picture = draw(sheet, data as never, { ...host, signal: this.lifetime.signal });
    this.element.scrollTop = scrollTop;
  }

  clear(): void {
    this.lifetime.abort();
    this.lifetime = new AbortController();
    this.picture = {};
    fill(this.element);
  }
}
