import { html } from "./dom";
import { keepKeysFromHost } from "./keys";
import type { KernelState, Link } from "./link";

const SLOW_MS = 400;
// How JupyterLab, VS Code, Colab and marimo say that they are dark.
const DARK_HOST = `body[data-jp-theme-light="false"], body.vscode-dark,
  body.vscode-high-contrast:not(.vscode-high-contrast-light), html[theme="dark"], body.dark`;
const KERNEL_NOTICES: Record<KernelState, string> = {
  answering: "",
  busy: "Waiting for the kernel. If a cell is running, or a step is being checked, this goes on when it ends.",
  gone: "The kernel that made this has gone. Run the cell again to go on.",
};

/** The outer element of every widget. It keeps the keyboard, follows the host's theme, and tells of the kernel. */
export function shell(link: Link, signal: AbortSignal): HTMLElement {
  const notice = html("div", { class: "hv-kernel", role: "status" });
  const root = html("div", { class: "hv", tabindex: 0 }, notice);
  const restyle = () => {
    const theme = link.get("theme");
    const hostTheme = document.querySelector(DARK_HOST) ? "dark" : "light";
    root.dataset.theme = theme === "auto" ? hostTheme : theme;
    root.classList.toggle("hv-sized", link.get("_has_height") ?? false);
    root.style.setProperty("--hv-height", `${link.get("height") ?? 520}px`);
  };
  const observer = new MutationObserver(restyle);
  for (const element of [document.body, document.documentElement])
    observer.observe(element, { attributeFilter: ["data-jp-theme-light", "class", "theme"] });
  signal.addEventListener("abort", () => observer.disconnect());
  link.watch("theme", restyle, signal);
  link.watch("height", restyle, signal);
  link.watch("_has_height", restyle, signal);
  link.watchKernel((state) => {
    root.dataset.kernel = state;
    notice.textContent = KERNEL_NOTICES[state];
  });
  root.addEventListener("fullscreenchange", () => setPresenting(root, root.matches(":fullscreen")));
  root.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && root.matches(".hv-presenting:not(:fullscreen)")) setPresenting(root, false);
  });
  keepKeysFromHost(root, signal);
  restyle();
  return root;
}

/** Lifts marimo's limit of 610 pixels on an output, which would hide the buttons that step. */
export function showInFull(element: HTMLElement, signal: AbortSignal): void {
  const area = (element.getRootNode() as Partial<ShadowRoot>).host?.closest<HTMLElement>(".output-area");
  area?.style.setProperty("max-height", "none");
  signal.addEventListener("abort", () => area?.style.removeProperty("max-height"));
}

/** Dims `element` once it has been busy for a while. A delayed CSS transition would have it painted twice. */
export function busySwitch(element: HTMLElement): (isBusy: boolean) => void {
  let dimming = 0;
  return (isBusy) => {
    if (element.ariaBusy === `${isBusy}`) return;
    element.ariaBusy = `${isBusy}`;
    clearTimeout(dimming);
    element.classList.remove("hv-waiting");
    if (isBusy) dimming = setTimeout(() => element.classList.add("hv-waiting"), SLOW_MS);
  };
}

/** Enters or leaves full screen. Where outputs may not, as in VS Code, the widget grows in place. */
export async function togglePresenting(root: HTMLElement): Promise<void> {
  if (root.matches(":fullscreen")) await document.exitFullscreen();
  else if (document.fullscreenEnabled) await root.requestFullscreen();
  else setPresenting(root, !root.matches(".hv-presenting"));
}

function setPresenting(root: HTMLElement, isOn: boolean): void {
  root.style.setProperty("--hv-screen", `${screen.availHeight}px`);
  root.classList.toggle("hv-presenting", isOn);
  root.focus({ preventScroll: true });
}
