// The entry point. It mounts a widget in a notebook, or in a page that was exported or is served.

import { html } from "./dom";
import { followAddress, shareKeys } from "./embedding";
import { mountExplorer } from "./explorer";
import { linkToServer } from "./http";
import { linkToKernel, type Model } from "./kernel";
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

/**
 * anywidget drops every message to a widget whose script took over two seconds to load, so drawing
 * one widget must let the others load first. Safari has no idle callbacks.
 */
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
  render({ model, el }: { model: Model; el: HTMLElement }): () => void {
    let lifetime: AbortController | null = new AbortController();
    el.classList.add("hv-host");
    const snapshot = `.${model.get("_snapshot_class")}`;
    el.append(html("style", {}, `${snapshot}, .jp-OutputArea-child:has(${snapshot}) { display: none }`));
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
