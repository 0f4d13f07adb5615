// A lab's controls, as hlo_viz/widgets/lab.py describes them. Each one is a view of a trait.

import { div, fill, html, select } from "./dom";
import type { Link } from "./protocol";

interface Control {
  name: string;
  label: string;
  kind: "slider" | "select" | "toggle" | "text" | "sizes";
  options: string[];
  low: number;
  high: number;
}

const TYPING_MS = 120;

export function labControls(link: Link, signal: AbortSignal): HTMLElement | null {
  const controls = link.get<Control[] | undefined>("_controls");
  if (!controls) return null;
  const problem = html("div", { class: "hv-problem", role: "alert" });
  const complain = (text: string) => fill(problem, text || link.get<string>("_problem"));
  link.watch("_problem", () => complain(""), signal);
  complain("");
  const fields = controls.map((control) => {
    const { parts, refresh } = field(control, link, complain);
    link.watch(control.name, refresh, signal);
    refresh();
    return html("label", { "data-control": control.name }, html("span", {}, control.label), ...parts);
  });
  return div("hv-controls", ...fields, problem);
}

function field(
  { name, label, kind, options, low, high }: Control,
  link: Link,
  complain: (text: string) => void,
) {
  const choose = (value: unknown) => {
    link.set(name, value);
    // A trait gets no reply, so this is how a busy kernel is noticed.
    link.ask("ping");
  };
  if (kind === "select") {
    const menu = select(
      label,
      options.map((option) => [option, option]),
      (value) => choose(value),
    );
    return { parts: [menu], refresh: () => Object.assign(menu, { value: link.get(name) }) };
  }
  if (kind === "toggle") {
    const box = html("input", { type: "checkbox" });
    box.addEventListener("change", () => choose(box.checked));
    return { parts: [box], refresh: () => Object.assign(box, { checked: link.get(name) }) };
  }
  if (kind === "slider") {
    const [slider, readout] = [html("input", { type: "range", min: low, max: high }), html("output")];
    slider.addEventListener("input", () => choose(slider.valueAsNumber));
    const refresh = () => {
      slider.value = readout.value = `${link.get(name)}`;
    };
    return { parts: [slider, readout], refresh };
  }
  const box = html("input", { type: "text", class: `hv-${kind}`, spellcheck: "false" });
  const typed = () => (kind === "text" ? box.value : sizesIn(box.value));
  let timer = 0;
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      complain(typed() === null ? `${label} takes whole numbers, as in 4x8, not "${box.value}".` : "");
      if (typed() !== null) choose(typed());
    }, TYPING_MS);
  });
  const refresh = () => {
    const value = link.get<string | number[]>(name);
    if (`${typed()}` !== `${value}`) box.value = typeof value === "string" ? value : value.join("x");
  };
  return { parts: [box], refresh };
}

function sizesIn(text: string): number[] | null {
  return /^[\d\sx×,]*$/.test(text) ? (text.match(/\d+/g) ?? []).map(Number) : null;
}
