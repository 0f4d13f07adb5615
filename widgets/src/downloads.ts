import { button, div, fill, html, icon, messageOf, select } from "./dom";
import type { Ask } from "./protocol";

const OF_A_STEP = { svg: "SVG", png: "PNG", pdf: "PDF", gif: "GIF", dot: "DOT" };
const OF_A_MODULE = { svg: "SVG", png: "PNG", pdf: "PDF", html: "HTML", dot: "DOT" };
const OF_A_TRACE = { gif: "GIF", html: "HTML", pdf: "PDF", svg: "SVG frames", png: "PNG frames" };

/** The download menu. The kernel makes the files, as `viz.export` would. */
export function downloadMenu(
  count: number,
  ask: Ask,
  current: () => { step: number; theme: string },
): HTMLElement {
  const theme = select("Theme", [
    ["", "as shown"],
    ["light", "light"],
    ["dark", "dark"],
  ]);
  const scale = select(
    "Scale",
    ["1", "2", "3", "4"].map((factor) => [factor, `${factor}×`]),
  );
  const transparent = html("input", { type: "checkbox" });
  const bound = (label: string, value: number) =>
    html("input", { type: "number", min: 1, max: count, value, "aria-label": label });
  const [from, to] = [bound("First step to export", 1), bound("Last step to export", count)];
  const status = html("div", { role: "status" });

  async function download(format: string, isWhole: boolean): Promise<void> {
    if (isWhole && !(from.reportValidity() && to.reportValidity())) return;
    fill(status, "Drawing…");
    try {
      const file = await ask<{ name: string; bytes: DataView<ArrayBuffer> }>("download", {
        format,
        step: isWhole ? null : current().step,
        steps: isWhole ? [Number(from.value || 1) - 1, Number(to.value || count)] : null,
        theme: theme.value || current().theme,
        scale: Number(scale.value),
        transparent: transparent.checked,
      });
      const href = URL.createObjectURL(new Blob([file.bytes]));
      html("a", { href, download: file.name }).click();
      URL.revokeObjectURL(href);
      fill(status, `Downloaded ${file.name}`);
    } catch (error) {
      fill(status, messageOf(error));
    }
  }

  const choices = (formats: Record<string, string>, isWhole: boolean) =>
    div(
      "hv-row",
      ...Object.entries(formats).map(([format, text]) =>
        button(text, `Download ${isWhole ? "the steps" : "this"} as ${text}`, () =>
          download(format, isWhole),
        ),
      ),
    );
  const options = [
    html("label", {}, "Theme ", theme),
    html("label", {}, "Scale ", scale),
    html("label", {}, transparent, " transparent"),
  ];
  const sheet = div(
    "hv-sheet",
    html("b", {}, count ? "This step" : "This module"),
    choices(count ? OF_A_STEP : OF_A_MODULE, false),
    count > 0 && div("hv-row", html("b", {}, "Steps"), from, "to", to),
    count > 0 && choices(OF_A_TRACE, true),
    div("hv-row", ...options),
    status,
  );
  return html(
    "details",
    { class: "hv-menu" },
    html("summary", { title: "Download", "aria-label": "Download" }, icon("download")),
    sheet,
  );
}
