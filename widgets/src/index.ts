// The entry point. It mounts a widget in a notebook, or in a page that was exported or is served.

import { html } from "./dom";
import { followAddress, shareKeys } from "./embedding";
import { mountExplorer } from "./explorer";
import { linkToServer } from "./http";
import { linkToKernel, type Model } from "./kernel";
import { recoverFromLateStart } from "./late-start";
import type { Link } from "./link";
import { mountStepper } from "./mounting";
import { linkToPage } from "./page";
import { shell, showInFull } from "./shell";

function mount(parent: Element, link: Link, signal: AbortSignal): HTMLElement {
  const root = parent.appendChild(shell(link, signal));
  if (link.get("_view") === "explorer") mountExplorer(root, link, signal);
  else mountStepper(root, link, signal);
  return root;
}

/** Lets the other widgets of a notebook load before one is drawn. Safari has no idle callbacks. */
function whenIdle(work: () => void): void {
  if (typeof requestIdleCallback === "function") requestIdleCallback(work, { timeout: 2000 });
  else setTimeout(work);
}

const page = document.querySelector<HTMLElement>("body > [data-hlo-viz-page]");
if (page) {
  const { served, hloVizPage } = page.dataset;
  Promise.resolve(served ? linkToServer(served) : linkToPage(`${hloVizPage}`)).then((link) => {
    followAddress(page, link);
    shareKeys(mount(page, link, new AbortController().signal));
  });
}

export default {
  initialize({ model }: { model: Model }): void {
    // It must not be awaited, since it waits for anywidget, which waits for this.
    void recoverFromLateStart(model);
  },
  render({ model, el }: { model: Model; el: HTMLElement }): () => void {
    let lifetime: AbortController | null = new AbortController();
    el.classList.add("hv-host");
    const snapshot = `.${model.get("_snapshot_class")}`;
    const itsOutput = `.jp-OutputArea-child:has(> * > ${snapshot})`;
    el.append(html("style", {}, `${snapshot}, ${itsOutput} { display: none }`));
    showInFull(el, lifetime.signal);
    whenIdle(() => {
      if (lifetime) mount(el, linkToKernel(model, lifetime.signal), lifetime.signal);
    });
    // JupyterLab holds on to a closed view, with its element and this function. They must hold nothing of ours.
    return () => {
      lifetime?.abort();
      lifetime = null;
      el.replaceChildren();
    };
  },
};
