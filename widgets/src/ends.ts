import { div, fill, html, messageOf, sleep } from "./dom";
import type { Ask } from "./link";
import type { EndVerdict } from "./messages";
import { SIGNS, statusOf } from "./verdicts";

type Place = EndVerdict["place"];

export interface EndsEvents {
  /** Resolves when the user is not waiting for anything. */
  idle(): Promise<void>;
  found(): void;
}

const POLL_MS = 300;
const COUNTERPARTS: Record<Place, string> = { first: "first program", last: "last program" };

function comparison({ title, place }: EndVerdict): string {
  return `${title} vs. ${COUNTERPARTS[place]}`;
}

/** The verdicts on what no step covers: the function with no jit, and the executable. */
export class Ends {
  /** The badges in the heading, on either side of the step's own verdict. */
  readonly badges = { first: div("hv-end-badges"), last: div("hv-end-badges") };
  /** The rows in the list, above and below the steps. */
  readonly rows = { first: div("hv-end-rows"), last: div("hv-end-rows") };
  readonly panel = div("hv-end-findings");
  private ends: EndVerdict[] = [];
  private opened: EndVerdict | null = null;

  constructor(
    private readonly ask: Ask,
    private readonly events: EndsEvents,
    private readonly signal: AbortSignal,
  ) {}

  async collect(): Promise<void> {
    try {
      for (;;) {
        await this.events.idle();
        if (this.signal.aborted) return;
        const ends = await this.ask("ends", {});
        if (ends) return this.show(ends);
        this.showPending(
          "checking the executable",
          "checking",
          "It is being compared with the last program.",
        );
        await sleep(POLL_MS);
      }
    } catch (error) {
      this.showPending("? the executable", "unchecked", messageOf(error));
    }
  }

  private showPending(text: string, status: string, title: string): void {
    fill(this.badges.last, html("span", { class: "hv-end", "data-status": status, title }, text));
  }

  private show(ends: EndVerdict[]): void {
    this.ends = ends;
    for (const place of ["first", "last"] as const) {
      const here = ends.filter((end) => end.place === place);
      fill(this.badges[place], ...here.map((end) => this.badge(end)));
      fill(this.rows[place], ...here.map((end) => this.row(end)));
    }
    this.showFindings();
    if (ends.length) this.events.found();
  }

  private badge(end: EndVerdict): HTMLElement {
    return this.opener(
      end,
      "hv-end",
      `${SIGNS[statusOf(end.verdict)]} ${end.title}`,
      html("span", {}, ` vs. ${COUNTERPARTS[end.place]}`),
    );
  }

  private row(end: EndVerdict): HTMLElement {
    const words = html("span", {}, end.title, html("small", {}, `vs. ${COUNTERPARTS[end.place]}`));
    return this.opener(end, "", words, html("span", { class: "hv-sign" }, SIGNS[statusOf(end.verdict)]));
  }

  private opener(end: EndVerdict, className: string, ...content: (Node | string)[]): HTMLElement {
    const title = `${comparison(end)}: ${end.verdict.summary}`;
    const attributes = { type: "button", class: className, title, "data-status": statusOf(end.verdict) };
    const element = html("button", attributes, ...content);
    element.addEventListener("click", () => {
      this.opened = this.opened === end ? null : end;
      this.showFindings();
    });
    return element;
  }

  /** Fills the notes. An end that differs or has a cure always says so, and a click adds the values. */
  private showFindings(): void {
    const told = this.ends.filter(
      (end) => end === this.opened || end.advice || end.verdict.status === "different",
    );
    const findings = told.map((end) => {
      const { summary, reason, example, status } = end.verdict;
      const isTold = end === this.opened || status === "different";
      return html(
        "div",
        { class: "hv-end-finding", "data-status": isTold ? statusOf(end.verdict) : "different" },
        isTold && div("", html("b", {}, `${comparison(end)}: ${summary}. `), reason),
        end.advice && html("pre", { class: "hv-advice" }, end.advice),
        end === this.opened && example && html("pre", {}, example),
      );
    });
    fill(this.panel, ...findings);
  }
}
