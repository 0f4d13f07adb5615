import { highlight, Inspector } from "./inspector";
import type { Ask, Target } from "./link";

export interface SelectionEvents {
  step(): number;
  jump(op: number, step?: number): void;
  changed(op: number | null): void;
  fail(error: unknown): void;
}

/** The selected op or argument. It stays selected from step to step, for as long as it exists. */
export class Selection {
  readonly inspector: Inspector;
  private picked: Target | null = null;
  private asked = 0;

  constructor(
    private readonly area: Element,
    private readonly ask: Ask,
    private readonly events: SelectionEvents,
  ) {
    this.inspector = new Inspector({ jump: events.jump, dismiss: () => this.pick(null) });
  }

  get op(): number | null {
    return this.picked?.what === "op" ? this.picked.target : null;
  }

  pick(target: Target | null): void {
    this.picked = target;
    this.refresh();
  }

  /** Call after the graphs or the text are drawn anew. */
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
    if (!picked) this.dismiss();
    else {
      this.latest(this.ask("details", { step: this.events.step(), ...picked }), (details) => {
        if (!details) return this.pick(null);
        this.inspector.showDetails(details);
        highlight(this.area, "hv-related", details.related);
      });
    }
  }

  search(query: string): void {
    if (query.trim())
      this.latest(this.ask("search", { step: this.events.step(), query }), (found) =>
        this.inspector.showFound(found),
      );
    else this.dismiss();
  }

  private dismiss(): void {
    this.asked++;
    this.inspector.hide();
  }

  private latest<Answer>(asked: Promise<Answer>, show: (answer: Answer) => void): void {
    const ticket = ++this.asked;
    asked.then((answer) => ticket === this.asked && show(answer), this.events.fail);
  }
}
