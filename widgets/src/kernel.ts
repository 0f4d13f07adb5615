import type { Link } from "./protocol";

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

export function linkToKernel(model: Model, lifetime: AbortSignal): Link {
  const listen = (event: string, listener: Listener, signal: AbortSignal) => {
    model.on(event, listener);
    signal.addEventListener("abort", () => model.off(event, listener), { once: true });
  };
  // Every view of a model hears every reply.
  const view = Math.random().toString(36).slice(2);
  const waiting = new Map<string, (reply: Reply, buffers: DataView[]) => void>();
  let asked = 0;
  listen(
    "msg:custom",
    (reply: Reply, buffers: DataView[]) => waiting.get(reply.id)?.(reply, buffers),
    lifetime,
  );
  return {
    isLive: true,
    get: <Value>(name: string) => model.get(name) as Value,
    set(name, value) {
      model.set(name, value);
      model.save_changes();
    },
    watch: (name, onChange, signal) => listen(`change:${name}`, () => onChange(), signal),
    ask: <Answer>(kind: string, args = {}) =>
      new Promise<Answer>((resolve, reject) => {
        const id = `${view}.${asked++}`;
        waiting.set(id, (reply, [bytes]) => {
          waiting.delete(id);
          if (reply.error === undefined)
            resolve((bytes ? { ...reply.answer, bytes } : reply.answer) as Answer);
          else reject(new Error(reply.error));
        });
        model.send({ id, kind, args });
      }),
  };
}
