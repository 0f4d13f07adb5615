// Asks a notebook's kernel, whose end is hlo_viz/widgets/base.py.

import type { Answer, Args, KernelState, Kind, Link } from "./link";

type Listener = (...args: never[]) => void;

/** The part of anywidget's model that we use. */
export interface Model {
  get(name: string): unknown;
  set(name: string, value: unknown): void;
  save_changes(): void;
  on(event: string, listener: Listener): void;
  off(event: string, listener: Listener): void;
  send(content: object): void;
}

interface Reply {
  id: string;
  answer?: object;
  error?: string;
}

const BUSY_MS = 1000;

export function linkToKernel(model: Model, lifetime: AbortSignal): Link {
  const listen = (event: string, listener: Listener, signal = lifetime) => {
    model.on(event, listener);
    signal.addEventListener("abort", () => model.off(event, listener), { once: true });
  };
  // Every view of a model hears every reply.
  const view = Math.random().toString(36).slice(2);
  const waiting = new Map<string, (reply: Reply, buffers: DataView[]) => void>();
  let asked = 0;
  let silenceTimer = 0;
  let state: KernelState = "answering";
  let onState: (state: KernelState) => void = () => {};
  const become = (next: KernelState) => {
    clearTimeout(silenceTimer);
    silenceTimer = 0;
    if (next !== state) onState(next);
    state = next;
  };
  const awaitReplies = () => {
    if (waiting.size && !silenceTimer && state === "answering")
      silenceTimer = setTimeout(become, BUSY_MS, "busy");
  };
  const ask = <K extends Kind>(kind: K, args: Args<K>, edition?: number) =>
    new Promise<Answer<K>>((resolve, reject) => {
      const id = `${view}.${asked++}`;
      waiting.set(id, (reply, [content]) => {
        waiting.delete(id);
        if (reply.error === undefined)
          resolve((content ? { ...reply.answer, content } : reply.answer) as Answer<K>);
        else reject(new Error(reply.error));
      });
      try {
        model.send({ id, kind, args, edition });
        awaitReplies();
      } catch {
        become("gone");
      }
    });
  listen("msg:custom", (reply: Reply, buffers: DataView[]) => {
    waiting.get(reply.id)?.(reply, buffers);
    become("answering");
    awaitReplies();
  });
  // ipywidgets signals a lost connection as it does a restart. Only the same kernel answers the ping.
  listen("comm_live_update", () => {
    become("gone");
    ask("ping", {});
  });
  lifetime.addEventListener("abort", () => clearTimeout(silenceTimer));
  return {
    isLive: true,
    get: ((name: string) => model.get(name)) as Link["get"],
    set(name, value) {
      model.set(name, value);
      if (state !== "gone") model.save_changes();
    },
    watch: (name, onChange, signal) => listen(`change:${name}`, () => onChange(), signal),
    watchKernel(onChange) {
      onState = onChange;
    },
    ask,
  };
}
