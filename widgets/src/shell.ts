import { html } from "./dom";
import type { Link } from "./protocol";

const SLOW_MS = 400;

/** The outer element of every widget. It takes the keyboard from JupyterLab, and follows its theme. */
export function shell(link: Link, signal: AbortSignal): HTMLElement {
  const root = html("div", { class: "hv", tabindex: 0, "data-lm-suppress-shortcuts": "true" });
  const restyle = () => {
    const theme = link.get<string>("theme");
    const isDark =
      document.body.dataset.jpThemeLight === "false" || document.body.classList.contains("vscode-dark");
    root.dataset.theme = theme === "auto" ? (isDark ? "dark" : "light") : theme;
    root.style.setProperty("--hv-height", `${link.get("height") ?? 520}px`);
  };
  const observer = new MutationObserver(restyle);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-light", "class"] });
  signal.addEventListener("abort", () => observer.disconnect());
  link.watch("theme", restyle, signal);
  link.watch("height", restyle, signal);
  root.addEventListener("fullscreenchange", () => {
    root.classList.toggle("hv-presenting", document.fullscreenElement === root);
    root.focus({ preventScroll: true });
  });
  restyle();
  return root;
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

export function togglePresenting(root: HTMLElement): Promise<void> {
  return document.fullscreenElement === root ? document.exitFullscreen() : root.requestFullscreen();
}

/** Runs the action of a key, unless the key belongs to the input that has the focus. */
export function bindKeys(root: HTMLElement, actions: Record<string, () => void>, signal: AbortSignal): void {
  const press = (event: KeyboardEvent) => {
    const focused = event.target as HTMLElement;
    const action = actions[event.key];
    const isClicker = event.key.startsWith("Page") || event.key === "Escape";
    const isTaken = focused.matches(
      event.key === " " ? "input, select, summary, :is(button):focus-visible" : "input, select",
    );
    if (!action || event.ctrlKey || event.metaKey || event.altKey || (isTaken && !isClicker)) return;
    event.preventDefault();
    event.stopPropagation();
    action();
    // The action may have removed the element that had the focus.
    if (!root.contains(document.activeElement) || event.key === "Escape") root.focus({ preventScroll: true });
  };
  root.addEventListener("keydown", press, { signal });
  // After a click, the keys go on working, even if the button is replaced.
  const refocus = (event: MouseEvent) => {
    const isOnAButton = event.composedPath().some((part) => part instanceof HTMLButtonElement);
    if (event.detail && isOnAButton) root.focus({ preventScroll: true });
  };
  root.addEventListener("click", refocus, { signal });
}
