// If a widget's script takes over two seconds to load, as it can on a busy computer, anywidget still draws the
// widget, but drops all that the kernel sends to it from then on.

import type { Model } from "./kernel";

/** The model of ipywidgets that stands behind anywidget's. */
interface JupyterModel {
  comm?: { on_msg(handler: (message: object) => unknown): void; send(data: object): void };
  _handle_comm_msg?(message: object): Promise<void>;
}

/** Where anywidget has given up on the model, hands its messages straight to ipywidgets. */
export async function recoverFromLateStart(model: Model): Promise<void> {
  // Under Jupyter, `set` returns the model behind. Other hosts have none, and no time limit.
  const behind = model.set("theme", model.get("theme")) as JupyterModel | undefined;
  if (!behind?._handle_comm_msg || !behind.comm) return;
  try {
    await behind._handle_comm_msg({ content: { data: { method: "none" } } });
  } catch {
    const ipywidgets = Object.getPrototypeOf(Object.getPrototypeOf(behind));
    behind.comm.on_msg(ipywidgets._handle_comm_msg.bind(behind));
    // Changes of traits may have been dropped already.
    behind.comm.send({ method: "request_state" });
  }
}
