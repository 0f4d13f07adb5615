import type { Answer, Args, Ask, Kind } from "./link";

const KEPT = 40;

/** Remembers recent answers, so that a step fetched ahead of time, or seen before, needs no round trip. */
export class AnswerCache {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(private readonly ask: Ask) {}

  /** The answer to a question. A `known` answer spares asking. */
  get<K extends Kind>(kind: K, args: Args<K>, known?: Answer<K>): Promise<Answer<K>> {
    const key = JSON.stringify([kind, args]);
    const answer = this.answers.get(key) ?? (known ? Promise.resolve(known) : this.ask(kind, args));
    this.answers.delete(key);
    this.answers.set(key, answer);
    answer.catch(() => this.answers.delete(key));
    if (this.answers.size > KEPT) this.answers.delete(this.answers.keys().next().value as string);
    return answer as Promise<Answer<K>>;
  }
}
