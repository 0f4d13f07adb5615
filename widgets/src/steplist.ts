import { counted, div, fill, html, textButton } from "./dom";
import type { Ask } from "./link";
import type { DeclinedOp, Opening, Row, Rows } from "./messages";
import { SIGNS, statusOf, type Verdicts } from "./verdicts";

const PAGE = 100;

export interface StepListEvents {
  go(step: number): void;
  showDeclined(op: number): void;
  fail(error: unknown): void;
}

/** A window on the steps, which may be many thousands, and the ops that were declined. */
export class StepList {
  readonly element: HTMLElement;
  private readonly filter = html("input", {
    type: "search",
    placeholder: "Filter steps",
    "aria-label": "Filter steps",
  });
  private readonly list = div("hv-steps");
  private rows: Rows;
  private current = -1;
  private asked = 0;

  constructor(
    opening: Pick<Opening, "count" | "rows" | "declined" | "declinedCount">,
    private readonly ask: Ask,
    private readonly verdicts: Verdicts,
    private readonly events: StepListEvents,
  ) {
    this.rows = opening.rows;
    this.filter.hidden = opening.count < 9;
    this.filter.addEventListener("input", () => this.fetch({ start: 0 }));
    this.element = html("nav", { class: "hv-list" }, this.filter, this.list, declinedList(opening, events));
    new ResizeObserver(() => this.markCurrent()).observe(this.list);
    this.draw();
  }

  /** Puts rows before the first step and after the last. They stay in sight as the steps scroll. */
  surround(first: HTMLElement, last: HTMLElement): void {
    this.list.before(first);
    this.list.after(last);
  }

  follow(step: number): void {
    if (step === this.current) return;
    this.current = step;
    if (!this.filter.value && !this.rows.rows.some((row) => row.step === step)) this.fetch({ around: step });
    this.markCurrent();
  }

  showVerdicts(): void {
    for (const row of this.list.querySelectorAll<HTMLElement>("[data-step]:not([data-status])")) {
      const verdict = this.verdicts.of(Number(row.dataset.step));
      if (!verdict) continue;
      const status = statusOf(verdict);
      row.dataset.status = status;
      row.append(html("span", { class: "hv-sign", title: verdict.summary }, SIGNS[status]));
    }
  }

  private fetch(where: { start: number } | { around: number }): void {
    const ticket = ++this.asked;
    this.ask("rows", { query: this.filter.value, ...where }).then((rows) => {
      if (ticket !== this.asked) return;
      this.rows = rows;
      this.draw();
    }, this.events.fail);
  }

  private draw(): void {
    const { total, start, rows } = this.rows;
    const later = total - start - rows.length;
    const turn = (text: string, to: number) => textButton(text, () => this.fetch({ start: Math.max(to, 0) }));
    fill(
      this.list,
      start > 0 && turn(`${counted(start, "earlier step")}…`, start - PAGE),
      ...rows.flatMap((row, index) => [
        row.passName !== rows[index - 1]?.passName && div("hv-pass", row.passName),
        this.row(row),
      ]),
      later > 0 && turn(`${counted(later, "later step")}…`, start + PAGE),
      !total && this.filter.value && div("hv-pass", "No step matches."),
    );
    this.list.scrollTop = 0;
    this.markCurrent();
    this.showVerdicts();
  }

  private row({ step, title, subject }: Row): HTMLElement {
    const words = html("span", {}, title, html("small", {}, subject));
    const row = html(
      "button",
      { type: "button", tabindex: -1, "data-step": step, title: subject },
      html("b", {}, `${step + 1}`),
      words,
    );
    row.addEventListener("click", () => this.events.go(step));
    return row;
  }

  private markCurrent(): void {
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const row = this.list.querySelector<HTMLElement>(`[data-step="${this.current}"]`);
    if (!row) return;
    row.ariaCurrent = "step";
    // scrollIntoView would move the notebook too.
    const { scrollTop, clientHeight } = this.list;
    if (row.offsetTop < scrollTop || row.offsetTop + row.offsetHeight > scrollTop + clientHeight) {
      this.list.scrollTop = row.offsetTop - clientHeight / 2;
    }
  }
}

export function declinedButton({ op, label, reason }: DeclinedOp, select: (op: number) => void): HTMLElement {
  const element = html("button", { type: "button" }, html("code", {}, label), reason);
  element.addEventListener("click", () => select(op));
  return element;
}

function declinedList(
  { declined, declinedCount, count }: Pick<Opening, "count" | "declined" | "declinedCount">,
  events: StepListEvents,
): HTMLElement | null {
  if (!declinedCount) return null;
  const entries = declined.map((each) => declinedButton(each, events.showDeclined));
  const rest = declinedCount > declined.length && div("hv-pass", `These are the first ${declined.length}.`);
  const summary = html("summary", {}, `Declined (${declinedCount.toLocaleString("en")})`);
  return html("details", { class: "hv-declined", open: count < 6 }, summary, ...entries, rest);
}
