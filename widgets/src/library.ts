import type { Ask, Frame, Listing, MorphData, Sight } from "./protocol";

const KEPT = 40;

/** Remembers recent answers, so that a step fetched ahead of time, or seen before, needs no round trip. */
export class Library {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(readonly ask: Ask) {}

  frame(sight: Sight): Promise<Frame> {
    return this.recall("frame", sight);
  }

  morph(sight: Sight): Promise<MorphData> {
    return this.recall("morph", sight);
  }

  text(step: number): Promise<Listing> {
    return this.recall("text", { step });
  }

  picture(step: number): Promise<unknown> {
    return this.recall("picture", { step });
  }

  keep(kind: string, args: object, answer: Promise<unknown>): void {
    const key = JSON.stringify([kind, args]);
    this.answers.delete(key);
    this.answers.set(key, answer);
    answer.catch(() => this.answers.delete(key));
    if (this.answers.size > KEPT) this.answers.delete(this.answers.keys().next().value as string);
  }

  private recall<Answer>(kind: string, args: object): Promise<Answer> {
    const answer = this.answers.get(JSON.stringify([kind, args])) ?? this.ask(kind, args);
    this.keep(kind, args, answer);
    return answer as Promise<Answer>;
  }
}
