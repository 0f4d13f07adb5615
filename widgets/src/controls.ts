// A lab's controls, as hlo_viz/widgets/lab.py describes them. Each one is a view of a trait.

import { div, fill, html, select } from "./dom";
import type { Link } from "./link";
import type { LabControl } from "./messages";

const TYPING_MS = 120;
/** A longer wait for sizes of another rank: on the way to 3x3 the box holds 3, which nobody asked to see. */
const OTHER_RANK_MS = 1200;

export function labControls(link: Link, signal: AbortSignal): HTMLElement | null {
  const controls = link.get("_controls");
  if (!controls) return null;
  const problem = html("div", { class: "hv-problem", role: "alert" });
  // A box's complaint stays for as long as its text does.
  const complaints = new Map<string, string>();
  const complain = (name: string, text: string) => {
    complaints.set(name, text);
    fill(problem, [...complaints.values()].filter(Boolean).join(" ") || link.get("_problem"));
  };
  link.watch("_problem", () => complain("", ""), signal);
  complain("", "");
  const fields = controls.map((control) => {
    const { parts, refresh } = field(control, link, (text) => complain(control.name, text));
    link.watch(control.name, refresh, signal);
    refresh();
    return html("label", { "data-control": control.name }, html("span", {}, control.label), ...parts);
  });
  return div("hv-controls", ...fields, problem);
}

/** The elements of one control, and a function that shows its trait's value in them. */
function field(
  { name, label, kind, options = [], low, high }: LabControl,
  link: Link,
  complain: (text: string) => void,
) {
  const choose = (value: unknown) => {
    link.set(name, value);
    // A trait gets no reply, so this is how a busy kernel is noticed.
    link.ask("ping", {});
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
    const slider = html("input", { type: "range", min: low, max: high });
    const readout = html("output");
    slider.addEventListener("input", () => choose(slider.valueAsNumber));
    const refresh = () => {
      slider.value = readout.value = `${link.get(name)}`;
    };
    return { parts: [slider, readout], refresh };
  }
  const box = html("input", { type: "text", class: `hv-${kind}`, spellcheck: "false" });
  const typed = () => (kind === "text" ? box.value : sizesIn(box.value));
  let timer = 0;
  const send = () => {
    clearTimeout(timer);
    const complaint = kind === "text" ? "" : complaintAbout(label, box.value);
    complain(complaint);
    if (!complaint) choose(typed());
  };
  box.addEventListener("input", () => {
    const rank = kind === "text" ? undefined : sizesIn(box.value)?.length;
    const isOtherRank = rank !== undefined && rank !== (link.get(name) as number[]).length;
    clearTimeout(timer);
    timer = setTimeout(send, isOtherRank ? OTHER_RANK_MS : TYPING_MS);
  });
  box.addEventListener("change", send);
  const refresh = () => {
    const value = link.get(name) as string | number[];
    if (`${typed()}` !== `${value}`) box.value = typeof value === "string" ? value : value.join("x");
    complain("");
  };
  return { parts: [box], refresh };
}

function complaintAbout(label: string, text: string): string {
  const sizes = sizesIn(text);
  if (!sizes) return `${label} takes whole numbers, as in 4x8, not "${text}".`;
  return sizes.every(Number.isSafeInteger) ? "" : `${label} ${text} is far too large.`;
}

function sizesIn(text: string): number[] | null {
  return /^[\d\sxX×*,()[\]]*$/.test(text) ? (text.match(/\d+/g) ?? []).map(Number) : null;
}
