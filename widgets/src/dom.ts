// Makes elements. Strings given as children become text nodes, so a user's text is never parsed as markup.

import type { Token } from "./messages";

export type Child = Node | string | null | undefined | false;
export type Attributes = Record<string, string | number | boolean | undefined>;

function filled<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  fill(element, ...children);
  return element;
}

/** Replaces an element's children. Those that are null, false or empty are left out. */
export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return filled(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function div(className: string, ...children: Child[]): HTMLDivElement {
  return html("div", { class: className }, ...children);
}

/** A button whose tooltip and accessible name are `label`. */
export function button(content: Child, label: string, onClick: () => void): HTMLButtonElement {
  const element = html("button", { type: "button", title: label, "aria-label": label }, content);
  element.addEventListener("click", onClick);
  return element;
}

export function textButton(text: string, onClick: () => void): HTMLButtonElement {
  return button(text, text, onClick);
}

export function select(
  label: string,
  options: [value: string, text: string][],
  onChange: (value: string) => void = () => {},
): HTMLSelectElement {
  const choices = options.map(([value, text]) => html("option", { value }, text));
  const element = html("select", { title: label, "aria-label": label }, ...choices);
  element.addEventListener("change", () => onChange(element.value));
  return element;
}

// Drawn here because the fonts of a machine may have none of these signs.
const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  previous: "M10 2.5 4.5 8l5.5 5.5 1.5-1.5-4-4 4-4z",
  next: "M6 2.5 11.5 8 6 13.5 4.5 12l4-4-4-4z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
  play: "M4 2v12l10-6z",
  reverse: "M12 2v12L2 8z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  list: "M2 3h12v2H2zM2 7h12v2H2zM2 11h12v2H2z",
  download: "M7 2h2v5h3l-4 4-4-4h3zM2 12h12v2H2z",
  present: "M2 2h5v2H4v3H2zM9 2h5v5h-2V4H9zM2 9h2v3h3v2H2zM12 9h2v5H9v-2h3z",
  plus: "M7 3h2v4h4v2H9v4H7V9H3V7h4z",
  minus: "M3 7h10v2H3z",
  close: "m4 2.6 4 4 4-4L13.4 4l-4 4 4 4-1.4 1.4-4-4-4 4L2.6 12l4-4-4-4z",
};

export function icon(name: keyof typeof ICONS): SVGSVGElement {
  return svg("svg", { class: "hv-icon", viewBox: "0 0 16 16" }, svg("path", { d: ICONS[name] }));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export function prefersStillness(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : `${error}`;
}

/** Highlighted code: a span for each token that has a colour of its own. */
export function code(tokens: Token[]): Child[] {
  return tokens.map(([colour, text]) =>
    colour === "ink" ? text : html("span", { style: `color: var(--hv-${colour})` }, text),
  );
}
