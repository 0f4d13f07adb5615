import { code, div, fill, html } from "./dom";
import type { Listing } from "./messages";

const CHANGES: Record<string, string> = { "+": "added", "-": "removed", "…": "gap" };

/** The program's text, with the step as a diff. */
export class ListingView {
  readonly element = div("hv-listing");

  constructor(pick: (op: number) => void) {
    this.element.addEventListener("click", (event) => {
      const op = (event.target as Element).closest<HTMLElement>("[data-op]")?.dataset.op;
      if (op && getSelection()?.isCollapsed) pick(Number(op));
    });
  }

  show({ lines }: Listing): void {
    const rows = lines.map(({ sign, tokens, op }) =>
      html("div", { class: CHANGES[sign], "data-sign": sign, "data-op": op ?? undefined }, ...code(tokens)),
    );
    fill(this.element, div("hv-lines", ...rows));
    this.scrollTo(".added, .removed");
  }

  reveal(op: number): void {
    this.scrollTo(`[data-op="${op}"]`);
  }

  private scrollTo(selector: string): void {
    const line = this.element.querySelector<HTMLElement>(selector);
    const { scrollTop, clientHeight } = this.element;
    if (line && (line.offsetTop < scrollTop || line.offsetTop > scrollTop + clientHeight * 0.8)) {
      this.element.scrollTop = line.offsetTop - clientHeight / 4;
    }
  }
}
