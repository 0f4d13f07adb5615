import { labControls } from "./controls";
import { div } from "./dom";
import type { Link } from "./link";
import { Stepper } from "./stepper";

/** A stepper that starts afresh whenever the kernel gives it another trace. A lab's controls stay. */
export function mountStepper(root: HTMLElement, link: Link, signal: AbortSignal): void {
  const place = div("hv-place");
  let edition = new AbortController();
  const open = () => {
    const old = place.firstElementChild;
    edition.abort();
    edition = new AbortController();
    const stepper = new Stepper(root, link, edition.signal, () => old?.remove());
    // The old one stays on top until the new one has something to show.
    for (const stale of [...place.children].slice(1)) stale.remove();
    place.append(stepper.element);
  };
  signal.addEventListener("abort", () => edition.abort());
  link.watch("_opening", open, signal);
  const controls = labControls(link, signal);
  if (controls) root.append(controls);
  root.append(place);
  open();
}
