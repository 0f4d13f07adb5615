import type { Questions, Traits } from "./messages";

export type Kind = keyof Questions;
export type Args<K extends Kind> = Questions[K]["args"];
export type Answer<K extends Kind> = Questions[K]["answer"];
export type Ask = <K extends Kind>(kind: K, args: Args<K>) => Promise<Answer<K>>;
export type Target = Pick<Args<"details">, "what" | "target">;
export type KernelState = "answering" | "busy" | "gone";

/** A widget's traits and its source of answers: a kernel, `hlo-viz view`, or an exported page. */
export interface Link {
  isLive: boolean;
  /** A trait's value. A name that is not in `Traits` is a lab's own. */
  get<Name extends string>(name: Name): Name extends keyof Traits ? Required<Traits>[Name] : unknown;
  set<Name extends string>(name: Name, value: Name extends keyof Traits ? Traits[Name] : unknown): void;
  /** Calls back on each change, until `signal` aborts. */
  watch(name: string, onChange: () => void, signal: AbortSignal): void;
  watchKernel(onChange: (state: KernelState) => void): void;
  /** Asks a question. The kernel refuses one about an `edition` of the program that it has left. */
  ask<K extends Kind>(kind: K, args: Args<K>, edition?: number): Promise<Answer<K>>;
}
