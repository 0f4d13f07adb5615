import { codeLine } from "./code";
import { button, code, counted, div, fill, html, icon, textButton } from "./dom";
import type { Ask } from "./link";
import type { Details, Excerpt, Found, Hit, Part } from "./messages";

export interface InspectorEvents {
  jump(op: number, step?: number): void;
  dismiss(): void;
}

/** The card that tells of the selected op, or lists what a search found. */
export class Inspector {
  readonly element = html("aside", { class: "hv-inspector", hidden: true });

  /** `area` holds the graphs, in which the ops of a line of Python are lit. */
  constructor(
    private readonly area: Element,
    private readonly events: InspectorEvents,
  ) {}

  hide(): void {
    this.element.hidden = true;
    this.lightLine("");
  }

  showDetails({ title, history, rows, links, python, parts }: Details, excerpt: Excerpt | null): void {
    const table = rows.flatMap(([label, text]) => [div("hv-term", label), html("code", {}, text)]);
    const jumps = links.map(({ label, op, step }) => textButton(label, () => this.events.jump(op, step)));
    this.show(
      title,
      ...(python ? [div("hv-code-lines", ...python.map(codeLine))] : []),
      ...(parts ?? []).flatMap((part) => this.part(part)),
      div("hv-history", history),
      div("hv-links", ...jumps),
      ...(excerpt && !parts ? this.sourcePane(excerpt) : []),
      ...table,
    );
    const line = this.element.querySelector<HTMLElement>(".hv-python [aria-current]");
    if (line?.parentElement)
      line.parentElement.scrollTop = line.offsetTop - line.parentElement.clientHeight / 3;
  }

  showFound({ total, start, hits }: Found, open: (hit: Hit) => void, turnTo: (start: number) => void): void {
    const entries = hits.map((hit) => {
      const life = [hit.made && `made in step ${hit.made}`, hit.erased && `erased in step ${hit.erased}`];
      const entry = textButton(hit.label, () => open(hit));
      entry.append(html("small", {}, hit.note), html("small", {}, life.filter(Boolean).join(", ")));
      return entry;
    });
    const end = start + hits.length;
    const turn = (text: string, to: number) => textButton(text, () => turnTo(to));
    const title = `${counted(total, "op")} found${total > hits.length ? `, ${start + 1} to ${end}:` : ""}`;
    this.show(
      title,
      div("hv-found", start > 0 && turn("From the start…", 0), ...entries, end < total && turn("More…", end)),
    );
  }

  /** A line of Python, and the ops that a fusion has from it. */
  private part({ place, tokens, ops }: Part): Node[] {
    const links = ops.map(({ label, op }) => textButton(label, () => this.events.jump(op)));
    return [div("hv-term", place), html("code", {}, ...code(tokens)), div("hv-part", ...links)];
  }

  private sourcePane({ title, line, lines }: Excerpt): Node[] {
    const rows = lines.map(({ number, key, tokens }) => {
      const row = html(
        "button",
        { type: "button", "aria-current": number === line && "true", "data-number": number },
        ...code(tokens),
      );
      row.addEventListener("click", () => {
        for (const each of rows) each.classList.toggle("hv-of-line", each === row);
        this.lightLine(key, row);
      });
      return row;
    });
    return [div("hv-term", `${title}. Click a line to light its ops.`), div("hv-python", ...rows)];
  }

  private lightLine(key: string, row?: Element): void {
    for (const each of this.area.querySelectorAll(".hv-of-line"))
      each.classList.toggle("hv-of-line", each === row);
    if (!key) return;
    for (const box of this.area.querySelectorAll(`[data-lines~="${key}"]:not(.holder)`))
      box.classList.add("hv-of-line");
  }

  private show(title: string, ...content: Node[]): void {
    const close = button(icon("close"), "Close (Escape)", this.events.dismiss);
    this.lightLine("");
    fill(this.element, html("header", {}, html("b", {}, title), close), ...content);
    this.element.hidden = false;
  }
}

/** An op's details, with the Python that made it. */
export async function withExcerpt(
  ask: Ask,
  step: number,
  op: number,
  asked: Promise<Details | null>,
): Promise<[Details | null, Excerpt | null]> {
  const details = await asked;
  return [details, details?.source ? await ask("excerpt", { step, op }) : null];
}

/** Gives a class to the boxes and text lines of some ops, and takes it from all others. */
export function highlight(root: Element, className: string, ops: number[], value?: number): void {
  for (const element of root.querySelectorAll(`.${className}`)) element.classList.remove(className);
  const selectors = ops.map((op) => `[data-op="${op}"], [data-folded="${op}"], [data-ops~="${op}"]`);
  if (value !== undefined) selectors.push(`[data-value="${value}"]`);
  if (!selectors.length) return;
  for (const element of root.querySelectorAll(selectors.join())) element.classList.add(className);
}
