import { button, div, fill, html } from "../dom";
import { Cursor } from "./fft-cursor";
import type { Contents, FftData } from "./fft-data";
import { BufferDiagram, memoryKey } from "./fft-memory";
import { plotsSheet } from "./fft-plots";
import type { DrawPicture, Host } from "./picture";

export const draw: DrawPicture<FftData> = (element, data, host) => {
  const { run, buffers } = data;
  const diagrams = buffers.map((buffer, place) => new BufferDiagram(place ? "Output" : "Input", buffer));
  const showContents = (contents: Contents) => {
    element.dataset.contents = contents;
    diagrams[1]?.show(contents);
  };
  const cursor = run && new Cursor(data.ops, run.clock, host, showContents);

  const sheets = new Map<string, HTMLElement>();
  if (buffers.length) {
    sheets.set("Memory", div("hv-fft-memory", ...diagrams.map((each) => each.element), memoryKey(buffers)));
  }
  sheets.set("Plan", planSheet(data));
  if (run) sheets.set("Signals", plotsSheet(data, run.plots, run.source, run.device));
  if (cursor) sheets.set("Times", cursor.sheet);

  const device = run ? `Ran on ${run.device === "cpu" ? "the CPU, with NumPy" : run.device}` : "Not run";
  const top = div(
    "hv-fft-top",
    tabs(sheets, host),
    div("hv-fft-name", html("b", {}, data.kind), " as ", html("code", {}, data.type)),
    div("hv-fft-device", device),
  );
  const notice = data.notice && div("hv-fft-notice", data.notice);
  fill(element, top, notice, div("hv-fft-sheet", ...sheets.values()), cursor?.bar);
  return { seek: (moment) => cursor?.seek(moment), select: (op) => cursor?.select(op) };
};

function tabs(sheets: Map<string, HTMLElement>, host: Host): HTMLElement {
  const names = [...sheets.keys()];
  const open = (chosen: unknown) => {
    for (const [place, [name, sheet]] of [...sheets].entries()) {
      sheet.hidden = name !== chosen;
      buttons[place]?.setAttribute("aria-pressed", `${name === chosen}`);
    }
  };
  const buttons = names.map((name) =>
    button(name, name, () => {
      host.memory.set("fft-tab", name);
      open(name);
    }),
  );
  open(names.find((name) => name === host.memory.get("fft-tab")) ?? names[0]);
  return div("hv-fft-tabs", ...buttons);
}

function planSheet({ facts }: FftData): HTMLElement {
  const lines = facts.flatMap(({ title, rows }) => [
    html("b", {}, title),
    ...rows.map(({ name, value, how, isWrong }) =>
      html(
        "div",
        { "data-fact": name, class: isWrong && "hv-fft-wrong" },
        html("code", {}, name),
        html("code", { class: "hv-fft-fact" }, value),
        html("span", {}, how),
      ),
    ),
  ]);
  return div("hv-fft-plan", ...lines);
}
