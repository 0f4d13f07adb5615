import { code, div, fill, html } from "./dom";
import type { CodePane, TextLine } from "./messages";

export const SIGN_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "…": "gap" };

/** A line of Python in which each piece knows its op. If it is too long, it wraps under its own indent. */
export function codeLine({ sign, tokens, ops = [], op, marked }: TextLine): HTMLElement {
  const indent = tokens
    .map(([, text]) => text)
    .join("")
    .search(/\S|$/);
  const pieces = tokens.map((token, index) =>
    html("span", { "data-op": ops[index] ?? undefined }, ...code([token])),
  );
  return html(
    "div",
    { class: SIGN_CLASSES[sign], "data-sign": sign, "data-line-op": op ?? undefined, "data-marked": marked },
    html("span", { style: `--hv-indent: ${indent + 4}ch` }, ...pieces),
  );
}

/** Says what the marks beside the code mean, where there is a before and an after. */
export function codeKey(panes: CodePane[]): string {
  return panes.length > 1
    ? "A bar marks the lines of this change. Lines with - go, and those with + are new."
    : "";
}

/** The program as Python, before and after a change. */
export class CodeView {
  readonly element = div("hv-code-panes");
  /** The line of each pane that is kept in sight. */
  private centres: HTMLElement[] = [];

  constructor(pick: (op: number) => void, signal: AbortSignal) {
    this.element.addEventListener("click", (event) => {
      const { op, lineOp } =
        (event.target as Element).closest<HTMLElement>("[data-op], [data-line-op]")?.dataset ?? {};
      const clicked = op ?? lineOp;
      if (clicked && getSelection()?.isCollapsed) pick(Number(clicked));
    });
    const observer = new ResizeObserver(() => this.scroll());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  show(panes: CodePane[]): void {
    this.centres = [];
    const drawn = panes.map(({ label, listing }) => {
      const rows = listing.lines.map(codeLine);
      this.centres.push(...rows.slice(listing.centre, listing.centre + 1));
      return div("hv-pane", div("hv-pane-label", label), div("hv-code-lines", ...rows));
    });
    fill(this.element, ...drawn);
    this.scroll();
  }

  reveal(op: number): void {
    const rows = [...this.element.querySelectorAll<HTMLElement>(`[data-sign]:has([data-op="${op}"])`)];
    if (rows.length) this.centres = rows.reverse();
    this.scroll();
  }

  private scroll(): void {
    for (const { offsetTop, parentElement: lines } of this.centres) {
      if (lines && (offsetTop < lines.scrollTop || offsetTop > lines.scrollTop + lines.clientHeight / 2))
        lines.scrollTop = offsetTop - lines.clientHeight / 6;
    }
  }
}
