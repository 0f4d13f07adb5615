import { button, div, fill, html, icon, messageOf, select } from "./dom";
import type { Ask } from "./link";
import type { MenuFormats } from "./messages";

/** The download menu. The kernel makes the files, as `viz.export` would. */
export function downloadMenu(
  count: number,
  formats: MenuFormats,
  ask: Ask,
  /** Tells the kernel what is shown, and returns the theme. */
  current: () => string,
  signal: AbortSignal,
): HTMLElement {
  const theme = select("Theme", [
    ["", "as shown"],
    ["light", "light"],
    ["dark", "dark"],
    ["print", "black and white"],
  ]);
  const side = select("Side", [
    ["", "as shown"],
    ["before", "before"],
    ["after", "after"],
  ]);
  const width = html("input", { type: "text", value: "3.3in", size: 6, hidden: true, "aria-label": "Width" });
  const size = select(
    "Size",
    [
      ["", "its own"],
      ["slides", "16:9 slides"],
      ["column", "a column of"],
    ],
    (value) => {
      width.hidden = value !== "column";
    },
  );
  const bare = html("input", { type: "checkbox" });
  const scale = select(
    "Scale",
    ["1", "2", "3", "4"].map((factor) => [factor, `${factor}×`]),
  );
  const transparent = html("input", { type: "checkbox" });
  const source = html("input", { type: "checkbox" });
  const values = html("input", { type: "checkbox" });
  const bound = (label: string, value: number) =>
    html("input", { type: "number", min: 1, max: count, value, "aria-label": label });
  const [from, to] = [bound("First step to export", 1), bound("Last step to export", count)];
  const status = html("div", { role: "status" });

  const progress = html("span");
  const cancel = button("Cancel", "Cancel the download", () => ask("cancel_download", {}));
  let isDrawing = false;
  let lastAddress = "";

  async function download(format: string, isWhole: boolean): Promise<void> {
    if (isDrawing || (isWhole && !(from.reportValidity() && to.reportValidity()))) return;
    const [first, last] = [Number(from.value || 1), Number(to.value || count)];
    if (isWhole && first > last)
      return fill(status, `The first step, ${first}, comes after the last, ${last}.`);
    isDrawing = true;
    fill(progress, "Drawing… ");
    fill(status, progress, cancel);
    try {
      const shownTheme = current();
      await ask("start_download", {
        format,
        steps: isWhole && count ? [first - 1, last] : null,
        theme: theme.value || shownTheme,
        scale: Number(scale.value),
        transparent: transparent.checked,
        side: (side.value || null) as "before" | "after" | null,
        width: width.hidden ? null : width.value,
        bare: bare.checked,
        slides: size.value === "slides",
        source: source.checked,
        values: values.checked,
      });
      for (;;) {
        const file = await ask("await_download", {});
        if (file.name && file.content) return save(file.name, file.content);
        fill(progress, `${file.progress || "Drawing"}… `);
      }
    } catch (error) {
      fill(status, messageOf(error));
    } finally {
      isDrawing = false;
    }
  }

  /** Hands a file to the browser. VS Code needs the link to be in the page, and fetches its address later. */
  function save(name: string, bytes: DataView<ArrayBuffer>): void {
    const href = URL.createObjectURL(new Blob([bytes]));
    const link = html("a", { href, download: name }, name);
    fill(status, "Downloaded ", link);
    link.click();
    URL.revokeObjectURL(lastAddress);
    lastAddress = href;
  }

  const choices = (labels: Record<string, string>, isWhole: boolean) =>
    div(
      "hv-row",
      ...Object.entries(labels).map(([format, text]) =>
        button(text, `Download ${isWhole ? "the steps" : "this"} as ${text}`, () =>
          download(format, isWhole),
        ),
      ),
    );
  const options = [
    html("label", {}, "Theme ", theme),
    html("label", {}, "Scale ", scale),
    html("label", {}, transparent, " transparent"),
    html("label", { title: "No title, words or legend" }, bare, " bare"),
  ];
  const extras = [
    html(
      "label",
      { title: "The Python around each op, and your patterns. Otherwise only the lines that made an op" },
      source,
      " my source code",
    ),
    html(
      "label",
      { title: "Otherwise made-up inputs, unless your arrays are on screen now" },
      values,
      " my arrays",
    ),
  ];
  const sheet = div(
    "hv-sheet",
    html("b", {}, count ? "This step" : "This module"),
    choices(count ? formats.step : formats.module, false),
    count > 0 && div("hv-row", html("b", {}, "Steps"), from, "to", to),
    count > 0 && choices(formats.trace, true),
    div("hv-row", html("label", {}, "Size ", size), width, count > 0 && html("label", {}, "Side ", side)),
    div("hv-row", ...options),
    div("hv-row", "Include", ...extras),
    status,
  );
  const menu = html(
    "details",
    { class: "hv-menu" },
    html("summary", { title: "Download", "aria-label": "Download" }, icon("download")),
    sheet,
  );
  const closeOn = (name: string, closes: (event: Event) => boolean) => {
    const listener = (event: Event) => {
      if (closes(event)) menu.open = false;
    };
    document.addEventListener(name, listener, { capture: true, signal });
  };
  closeOn("pointerdown", (event) => !event.composedPath().includes(menu));
  closeOn("keydown", (event) => (event as KeyboardEvent).key === "Escape");
  signal.addEventListener("abort", () => URL.revokeObjectURL(lastAddress));
  return menu;
}
