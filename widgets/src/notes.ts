import { button, code, div, fill, html, messageOf, svg } from "./dom";
import type { Ask } from "./link";
import type { Frame } from "./messages";

/** What stands below the graphs: the explanation, the legend and the pattern's source. */
export class Notes {
  readonly element: HTMLElement;
  readonly problem = html("div", { class: "hv-problem", role: "alert" });
  private readonly explanation = div("hv-explanation");
  private readonly nan = div("hv-first-nan");
  private readonly notice = div("hv-notice");
  private readonly legend = svg("svg", { class: "hv-scene hv-legend", "aria-label": "Legend" });
  private readonly code = div("hv-code");
  private readonly source = html("details", { class: "hv-source" }, html("summary", {}, "Source"), this.code);
  private step = -1;

  constructor(
    findings: HTMLElement[],
    private readonly ask: Ask,
    private readonly jump: (op: number) => void,
  ) {
    this.element = div(
      "hv-notes",
      this.problem,
      this.explanation,
      this.nan,
      ...findings,
      div("hv-key", this.legend, this.notice, this.source),
    );
    this.source.addEventListener("toggle", () => this.showSource());
  }

  /** Shows a frame's words. `textNotice` is given when text or code stands in place of the graphs. */
  show(
    { step, summary, explanation, failed, notice, legend, hasSource, firstNan }: Frame,
    textNotice?: string,
    notes: string[] = [],
  ): void {
    const aside = ` ${notes.join(" ")}`.trimEnd();
    const lead = summary && html("b", {}, `This change: ${summary}. `);
    fill(this.explanation, lead, explanation, html("span", { class: "hv-aside" }, aside));
    const maker = firstNan && button(firstNan.label, "Go to this op", () => this.jump(firstNan.op));
    fill(
      this.nan,
      maker && "A NaN reaches the result. It is first made by ",
      maker,
      firstNan && `: ${firstNan.why}`,
    );
    this.explanation.classList.toggle("hv-failed", failed);
    this.notice.title = this.notice.textContent = textNotice ?? notice;
    this.legend.innerHTML = legend.markup;
    this.legend.setAttribute("viewBox", `0 0 ${legend.width} 30`);
    this.legend.style.cssText =
      textNotice === undefined && legend.width ? `width: ${legend.width / 13}em` : "display: none";
    this.source.hidden = !hasSource;
    if (step === this.step) return;
    this.step = step;
    this.showSource();
  }

  private async showSource(): Promise<void> {
    const { step } = this;
    if (!this.source.open || this.source.hidden) return;
    try {
      const [pattern, ...helpers] = await this.ask("source", { step });
      if (step !== this.step || !pattern) return;
      const folded = helpers.map(({ name, tokens }) =>
        html("details", {}, html("summary", {}, html("code", {}, name)), html("pre", {}, ...code(tokens))),
      );
      fill(
        this.code,
        html("pre", {}, ...code(pattern.tokens)),
        folded.length > 0 && div("hv-helpers", "It uses", ...folded),
      );
    } catch (error) {
      fill(this.code, messageOf(error));
    }
  }
}
