// An exported page as part of something else: a link into it, or an iframe in a slide deck.

import { MODES } from "./header";
import type { Link } from "./link";

const isFramed = window.parent !== window;
const wishes = () => new URLSearchParams(location.hash.slice(1));

/** Obeys an address such as `#step=2&mode=picture&compact`. A step that the page lacks is ignored. */
export function followAddress(page: HTMLElement, link: Link): void {
  const isCompact = isFramed || "compact" in page.dataset;
  const follow = () => {
    const wished = wishes();
    const step = Number(wished.get("step")) - 1;
    const compact = wished.get("compact");
    const { only, count } = link.get("_opening");
    const mode = MODES.find((each) => each === wished.get("mode"));
    const isHeld = only ? only.includes(step) : Number.isInteger(step) && step >= 0 && step < count;
    if (isHeld) link.set("step", step);
    if (mode) link.set("mode", mode);
    page.toggleAttribute("data-compact", compact === null ? isCompact : compact !== "0");
  };
  window.addEventListener("hashchange", follow);
  follow();
}

/** Alone, a page takes the keys at once. In a frame it takes them on a click, and gives them back at its ends. */
export function shareKeys(root: HTMLElement): void {
  if (!isFramed) {
    root.focus();
    return;
  }
  root.addEventListener("hv-end", (event) => {
    // reveal.js obeys this message. Any other deck has the keys again for the next press.
    const method = (event as CustomEvent).detail === "next" ? "next" : "prev";
    window.parent.postMessage(JSON.stringify({ method, args: [] }), "*");
    // After the key's own handler, which keeps the focus in the stepper.
    setTimeout(() => {
      root.blur();
      window.parent.focus();
    });
  });
}
