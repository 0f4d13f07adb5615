// Who gets a key: the control that has the focus, the widget, or the notebook around it.

/** With Ctrl, Alt or Cmd, these cut, merge, split, move or restore cells. */
const EDITING_KEYS = /^([acvxyzm_-]|Backspace|Delete|Home|End|Arrow.+)$/i;
const SUPPRESS = "data-lm-suppress-shortcuts";

/** The keys that each kind of control has a use for. The first match counts. */
const CONTROL_KEYS: [selector: string, keys: RegExp][] = [
  ["input[type=range]", /^(Arrow.+|Home|End)$/],
  ["input[type=checkbox], summary, button:focus-visible", /^ $/],
  ["input, select", /^(?!Page|Escape)/],
];

function belongsToHost({ key, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean {
  if (key === "Enter") return !altKey && (shiftKey || ctrlKey || metaKey);
  return /^F\d+$/.test(key) || ((ctrlKey || metaKey || altKey) && !EDITING_KEYS.test(key));
}

export function hasFocus(element: Element): boolean {
  return element.matches(":focus-within");
}

/** Keeps keys from the notebook, which takes a bare R or X as an order to edit. It still gets Ctrl+S. */
export function keepKeysFromHost(root: HTMLElement, signal: AbortSignal): void {
  root.addEventListener("keydown", (event) => {
    if (!belongsToHost(event)) event.stopPropagation();
  });
  // Some versions of Jupyter see a key before its target does, and heed only this mark on the target.
  const mark = (event: KeyboardEvent) => {
    const path = event.composedPath();
    if (path.includes(root)) (path[0] as Element).toggleAttribute(SUPPRESS, !belongsToHost(event));
  };
  window.addEventListener("keydown", mark, { capture: true, signal });
  // After a click the keys go on working, even if what was clicked is replaced.
  root.addEventListener("click", (event) => {
    const isMomentary = event
      .composedPath()
      .some((part) => part instanceof Element && part.matches("button, summary, .hv-scrubber"));
    if ((event.detail && isMomentary) || !hasFocus(root)) root.focus({ preventScroll: true });
  });
}

/** Runs the action of a key, unless the control that has the focus takes it. Letters are in lower case. */
export function bindKeys(root: HTMLElement, actions: Record<string, () => void>, signal: AbortSignal): void {
  let hasScrolled = false;
  const press = (event: KeyboardEvent) => {
    const { key, target } = event;
    const action = actions[key.length === 1 ? key.toLowerCase() : key];
    const [, ownKeys] = CONTROL_KEYS.find(([selector]) => (target as Element).matches(selector)) ?? [];
    const isTaken = ownKeys?.test(key);
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // A cell that has just run may leave half of its widget below the window. After that the reader decides.
    if (!hasScrolled) root.scrollIntoView({ block: "nearest" });
    hasScrolled = true;
    action();
    // The action may have removed the element that had the focus.
    if (!hasFocus(root) || key === "Escape") root.focus({ preventScroll: true });
  };
  root.addEventListener("keydown", press, { signal });
}
