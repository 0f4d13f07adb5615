import { highlight, Inspector, withExcerpt } from "./inspector";
import type { Ask, Target } from "./link";
import type { Found, Hit } from "./messages";

export interface SelectionEvents {
  step(): number;
  jump(op: number, step?: number): void;
  changed(op: number | null): void;
  reveal(op: number): void;
  fail(error: unknown): void;
}

/** The selected op or argument. It stays selected from step to step, for as long as it exists. */
export class Selection {
  readonly inspector: Inspector;
  private picked: Target | null = null;
  /** The card lists what a search found, and keeps doing so when the graphs are drawn anew. */
  private isListing = false;
  private asked = 0;
  private query = "";
  private found: Found | null = null;
  private visited = -1;

  constructor(
    private readonly area: Element,
    private readonly ask: Ask,
    private readonly events: SelectionEvents,
  ) {
    this.inspector = new Inspector(area, { jump: events.jump, dismiss: () => this.pick(null) });
  }

  get op(): number | null {
    return this.picked?.what === "op" ? this.picked.target : null;
  }

  pick(target: Target | null): void {
    this.picked = target;
    this.isListing = false;
    this.refresh();
  }

  /** Lights the selection and shows its card. Call it after the graphs or the text are drawn anew. */
  refresh(): void {
    const { picked, op } = this;
    highlight(
      this.area,
      "hv-selected",
      op === null ? [] : [op],
      picked?.what === "value" ? picked.target : undefined,
    );
    highlight(this.area, "hv-related", []);
    this.events.changed(op);
    if (this.isListing) return;
    if (!picked) this.dismiss();
    else {
      const step = this.events.step();
      const asked = withExcerpt(this.ask, step, picked.target, this.ask("details", { step, ...picked }));
      this.latest(asked, ([details, excerpt]) => {
        if (!details) return this.pick(null);
        this.inspector.showDetails(details, excerpt);
        highlight(this.area, "hv-related", details.related);
        if (op !== null) this.events.reveal(op);
      });
    }
  }

  search(query: string, start = 0): void {
    this.query = query;
    this.found = null;
    this.visited = -1;
    this.isListing = query.trim() !== "";
    if (!this.isListing) this.dismiss();
    else
      this.latest(this.ask("search", { query, start }), (found) => {
        this.found = found;
        this.inspector.showFound(
          found,
          (hit) => this.open(hit),
          (next) => this.search(query, next),
        );
      });
  }

  /** Goes to the next op that the search found. */
  async visitNext(): Promise<void> {
    if (!this.query.trim()) return;
    let found = this.found ?? (await this.ask("search", { query: this.query }));
    this.visited = (this.visited + 1) % Math.max(found.total, 1);
    if (!found.hits[this.visited - found.start])
      found = await this.ask("search", { query: this.query, start: this.visited });
    this.found = found;
    const hit = found.hits[this.visited - found.start];
    if (hit) this.open(hit);
  }

  /** Selects a hit, in this step if its op stands in it, and else in the one that makes or erases it. */
  private open({ op, made, erased }: Hit): void {
    // A hit counts steps from 1.
    let number = this.events.step() + 1;
    if (made > number) number = made;
    else if (erased && erased < number) number = erased;
    this.events.jump(op, number - 1);
  }

  private dismiss(): void {
    this.asked++;
    this.inspector.hide();
  }

  /** Shows an answer, unless something else has been asked for meanwhile. */
  private latest<Answer>(asked: Promise<Answer>, show: (answer: Answer) => void): void {
    const ticket = ++this.asked;
    asked.then((answer) => {
      if (ticket === this.asked) show(answer);
    }, this.events.fail);
  }
}
