import { div, fill, html, svg } from "./dom";
import type { Frame } from "./protocol";

/** What stands below the graphs: the explanation, the legend and the pattern's source. */
export class Notes {
  readonly element: HTMLElement;
  readonly problem = html("div", { class: "hv-problem", role: "alert" });
  private readonly explanation = div("hv-explanation");
  private readonly notice = div("hv-notice");
  private readonly legend = svg("svg", { class: "hv-scene hv-legend", "aria-label": "Legend" });
  private readonly code = html("pre");
  private readonly source = html(
    "details",
    { class: "hv-source" },
    html("summary", {}, "The pattern's source"),
    this.code,
  );

  constructor(finding: HTMLElement) {
    this.element = div(
      "hv-notes",
      this.problem,
      this.explanation,
      finding,
      div("hv-key", this.legend, this.notice),
      this.source,
    );
  }

  /** `textNotice` is given when the text is shown in place of the graphs. */
  show({ explanation, failed, notice, legend, source }: Frame, textNotice?: string): void {
    fill(this.problem);
    fill(this.explanation, explanation);
    this.explanation.classList.toggle("hv-failed", failed);
    fill(this.notice, textNotice ?? notice);
    this.legend.innerHTML = legend.markup;
    this.legend.setAttribute("viewBox", `0 0 ${legend.width} 30`);
    this.legend.style.cssText =
      textNotice === undefined && legend.height ? `width: ${legend.width / 13}em` : "display: none";
    fill(this.code, source);
    this.source.hidden = !source;
  }
}
