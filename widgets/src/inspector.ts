import { button, counted, div, fill, html, icon } from "./dom";
import type { Details, Found } from "./messages";

export interface InspectorEvents {
  jump(op: number, step?: number): void;
  dismiss(): void;
}

/** The card that tells of the selected op, or lists what a search found. */
export class Inspector {
  readonly element = html("aside", { class: "hv-inspector", hidden: true });

  constructor(private readonly events: InspectorEvents) {}

  hide(): void {
    this.element.hidden = true;
  }

  showDetails({ title, history, rows, links }: Details): void {
    const table = rows.flatMap(([label, text]) => [div("hv-term", label), html("code", {}, text)]);
    const jumps = links.map(({ label, op, step }) => button(label, label, () => this.events.jump(op, step)));
    this.show(title, div("hv-history", history), div("hv-links", ...jumps), ...table);
  }

  showFound({ total, ops }: Found): void {
    const entries = ops.map(({ op, label }) => button(label, label, () => this.events.jump(op)));
    const title = `${counted(total, "op")} found${total > ops.length ? `, the first ${ops.length}:` : ""}`;
    this.show(title, div("hv-found", ...entries));
  }

  private show(title: string, ...content: Node[]): void {
    const close = button(icon("close"), "Close (Escape)", this.events.dismiss);
    fill(this.element, html("header", {}, html("b", {}, title), close), ...content);
    this.element.hidden = false;
  }
}

/** Gives a class to the boxes and text lines of some ops, and takes it from all others. */
export function highlight(root: Element, className: string, ops: number[], value?: number): void {
  for (const element of root.querySelectorAll(`.${className}`)) element.classList.remove(className);
  const selectors = ops.map((op) => `[data-op="${op}"], [data-folded="${op}"]`);
  if (value !== undefined) selectors.push(`[data-value="${value}"]`);
  for (const element of selectors.length ? root.querySelectorAll(selectors.join()) : []) {
    element.classList.add(className);
  }
}
