// The buffers' values in memory order: stems where they are few, and the band that they span otherwise.

import { type Child, div, html, svg } from "../dom";
import { brief, type Contents, type Curve, type FftData, type Plot, type Plots, whole } from "./fft-data";

const MAX_STEMS = 128;
const MAX_RULES = 32;

const percent = (share: number) => `${(100 * share).toFixed(3)}%`;

export function plotsSheet(
  { isInverse }: FftData,
  plots: Plots,
  source: string,
  device: string,
): HTMLElement {
  const { signal, spectrum, scaling, error } = plots;
  const [input, output] = isInverse ? ["Spectrum", "Signal"] : ["Signal", "Spectrum"];
  const verdict = html(
    "span",
    { class: error.isRounding ? "hv-fft-verdict" : "hv-fft-verdict hv-fft-wrong" },
    `largest ${brief(error.largest)}, or ${brief(error.epsilons, 2)} epsilons of the peak: `,
    error.isRounding ? "rounding" : "more than rounding explains",
  );
  const notes = [
    `The input is ${source}.`,
    error.count > MAX_STEMS && "A band spans the lowest and highest of the values there.",
    "The largest error is of the whole output, against double precision.",
    device === "cpu" && "The CPU device is NumPy too, so here it tests strides and scale.",
  ];
  return div(
    "hv-fft-plots",
    figure("input", `${input} in`, isInverse ? spectrum : signal, "unwritten"),
    scaling && figure("scaling", "Output buffer, real parts", scaling, "unscaled"),
    figure("output", `${output} out`, isInverse ? signal : spectrum, "final"),
    figure("error", `Error against ${error.reference}`, error, "final", verdict),
    div("hv-fft-key", notes.filter(Boolean).join(" ")),
  );
}

/** `from` is the point of the run at which these values exist. */
function figure(name: string, title: string, plot: Plot, from: Contents, remark?: Child): HTMLElement {
  const values = plot.curves.flatMap(({ low, high }) => [...low, ...high]).map((value) => value ?? 0);
  const [bottom, peak] = [Math.min(0, ...values), Math.max(0, ...values)];
  const top = peak === bottom ? 1 : peak;
  const y = (value: number) => (top / 2 - value / 2) / (top / 2 - bottom / 2);
  const draw = plot.count <= MAX_STEMS ? stems : band;
  const canvas = svg(
    "svg",
    { role: "img", "aria-label": title },
    ...rules(plot),
    svg("line", { class: "hv-fft-zero", x2: "100%", y1: percent(y(0)), y2: percent(y(0)) }),
    ...plot.curves.map((curve, place) =>
      svg("g", { class: `hv-fft-curve${place}` }, ...draw(curve, y, place)),
    ),
  );
  const names = plot.curves.map(({ name }, place) =>
    html("span", { class: `hv-fft-curve${place}` }, html("i"), name),
  );
  return html(
    "div",
    { class: "hv-fft-figure", "data-plot": name, "data-from": from },
    div("hv-fft-heading", html("b", {}, title), ...(remark ? [remark] : names)),
    div("hv-fft-scale", div("", brief(top)), div("", brief(bottom))),
    canvas,
    div("hv-fft-span", div("", "0"), div("", `offsets in ${plot.extent}`), div("", whole(plot.count - 1))),
  );
}

function rules({ count, row, batch }: Plot): SVGElement[] {
  const gap = [row, batch].find((each) => count / each <= MAX_RULES && each <= count) ?? count;
  return Array.from({ length: count / gap - 1 }, (_, index) => {
    const offset = (index + 1) * gap;
    const x = percent(offset / count);
    return svg("line", { class: offset % batch ? "hv-fft-rule" : "hv-fft-zero", x1: x, x2: x, y2: "100%" });
  });
}

function stems({ high }: Curve, y: (value: number) => number, place: number): SVGElement[] {
  return high.flatMap((value, index): SVGElement[] => {
    const x = percent((index + 0.5 + 0.15 * place) / high.length);
    if (value === null) return [svg("text", { x, y: "50%" }, svg("title", {}, brief(null)), "!")];
    return [
      svg("line", { x1: x, x2: x, y1: percent(y(0)), y2: percent(y(value)) }),
      svg("circle", { cx: x, cy: percent(y(value)) }, svg("title", {}, `${index}: ${brief(value, 6)}`)),
    ];
  });
}

function band({ low, high }: Curve, y: (value: number) => number): SVGElement[] {
  const points = (values: Curve["low"]) =>
    values.flatMap((value, index) => (value === null ? [] : `${(index + 0.5) / values.length},${y(value)}`));
  const outline = svg("polygon", { points: [...points(high), ...points(low).reverse()].join(" ") });
  return [svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, outline)];
}
