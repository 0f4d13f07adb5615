import { SIGN_CLASSES } from "./code";
import { code, div, fill, html } from "./dom";
import type { Listing } from "./messages";

/** The program's text, with the step as a diff. */
export class ListingView {
  readonly element = div("hv-listing");
  private centre: HTMLElement | undefined;

  /** `turnTo` asks for the lines about one that is left out. */
  constructor(pick: (op: number) => void, turnTo: (line: number) => void, signal: AbortSignal) {
    this.element.addEventListener("click", (event) => {
      const { op, leadsTo } = (event.target as Element).closest<HTMLElement>("[data-sign]")?.dataset ?? {};
      if (leadsTo) turnTo(Number(leadsTo));
      else if (op && getSelection()?.isCollapsed) pick(Number(op));
    });
    const observer = new ResizeObserver(() => this.scroll());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  show({ lines, centre }: Listing): void {
    const rows = lines.map(({ sign, tokens, op, marked, leadsTo }) => {
      const data = {
        "data-sign": sign,
        "data-op": op ?? undefined,
        "data-marked": marked,
        "data-leads-to": leadsTo,
      };
      return html("div", { class: SIGN_CLASSES[sign], ...data }, ...code(tokens));
    });
    fill(this.element, div("hv-lines", ...rows));
    this.centre = rows[centre];
    this.scroll();
  }

  reveal(op: number): void {
    this.centre = this.element.querySelector<HTMLElement>(`[data-op="${op}"]`) ?? this.centre;
    this.scroll();
  }

  private scroll(): void {
    const line = this.centre;
    const { scrollTop, clientHeight } = this.element;
    if (line && (line.offsetTop < scrollTop || line.offsetTop > scrollTop + clientHeight / 2))
      this.element.scrollTop = line.offsetTop - clientHeight / 6;
  }
}
