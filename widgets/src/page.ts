// Answers the stepper from what hlo_viz/exporting/page.py put in an exported page.

import type { Answer, Args, Kind, Link } from "./link";
import type { Drawing, Page, Traits, Viewpoint } from "./messages";
import { NO_FOLDS, overflow } from "./room";
import { matching } from "./search";

type Answerers = { [K in Kind]?: (args: Args<K>) => Answer<K> | undefined };

const HITS_AT_A_TIME = 50;
const NEEDS_A_KERNEL = "This needs a running notebook: the page holds only what was exported.";

export const bytesOf = (base64: string) =>
  Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** The part of a link that needs no kernel: the traits live in the page. */
export function localTraits(initial: Traits): Omit<Link, "isLive" | "ask"> {
  const [changes, traits] = [new EventTarget(), { ...initial } as Record<string, unknown>];
  return {
    get: ((name: string) => traits[name]) as Link["get"],
    set(name, value) {
      if (traits[name] === value) return;
      traits[name] = value;
      changes.dispatchEvent(new Event(name));
    },
    watch: (name, onChange, signal) => changes.addEventListener(name, onChange, { signal }),
    watchKernel() {},
  };
}

export async function linkToPage(packed: string): Promise<Link> {
  const bytes = new Blob([bytesOf(packed)]);
  const page: Page = await new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const answerers = answerersOf(page);
  return {
    ...localTraits(page.traits),
    isLive: false,
    async ask(kind, args) {
      const found = answerers[kind]?.(args);
      if (found === undefined) throw new Error(NEEDS_A_KERNEL);
      return found;
    },
  };
}

function answerersOf({ steps, inputs, sources, traits, excerpts, hits, ends }: Page): Answerers {
  const holds = (words: string, query = "") => words.includes(query.trim().toLowerCase());
  const opening = (step: number) => steps[step]?.openingChange ?? 0;
  const drawings = ({ step, change = opening(step), input }: Viewpoint) =>
    steps[step]?.drawings[change]?.[JSON.stringify(input ?? null)] ?? [];
  // The most detailed that fits, or that there is, once a fold has been opened.
  const drawing = (viewpoint: Viewpoint) => {
    const [all, { room, folds }] = [drawings(viewpoint), viewpoint];
    const isOpened = folds !== traits._shown?.folds && folds?.revealed.length;
    return all.find(({ frame }) => isOpened || !room || overflow(frame.panes, room)[0] <= 1) ?? all.at(-1);
  };
  return {
    frame: ({ viewpoint }) => drawing(viewpoint)?.frame,
    morph: ({ viewpoint }) => drawing(viewpoint)?.morph ?? undefined,
    text: ({ step, change, around }) =>
      around === undefined ? steps[step]?.texts[change ?? opening(step)] : undefined,
    change_of: ({ step, op }) => steps[step]?.changeNumbers[op] ?? null,
    ends: () => ends,
    unfold({ viewpoint, what, target }) {
      const has = (name: string, each?: Drawing) =>
        each?.frame.panes.some(({ markup }) => markup.includes(`data-${name}="${target}"`));
      const richest = drawings(viewpoint)[0];
      if (what === "op" && has("op", drawing(viewpoint))) return viewpoint.folds;
      const opens = what === "op" ? has("op", richest) || has("folded", richest) : !has(what, richest);
      return opens ? { ...NO_FOLDS, revealed: [target] } : undefined;
    },
    excerpt: ({ step, op }) => excerpts[`${steps[step]?.details[`op ${op}`]?.source?.join(":")}`] ?? null,
    source: ({ step }) => sources[`${steps[step]?.pattern}`],
    picture({ step }) {
      const picture = steps[step]?.picture ?? undefined;
      if (typeof picture === "string") throw new Error(picture);
      return picture;
    },
    details: ({ step, what, target }) => steps[step]?.details[`${what} ${target}`] ?? null,
    inputs: () => inputs,
    check: ({ start }) => ({ verdicts: [steps[start]?.verdict ?? null], paused: false }),
    rows({ query }) {
      const rows = traits._opening?.rows.rows.filter((row) => holds(row.words, query)) ?? [];
      return { total: rows.length, start: 0, rows };
    },
    search({ query, start = 0 }) {
      const found = matching(hits, query);
      return { total: found.length, start, hits: found.slice(start, start + HITS_AT_A_TIME) };
    },
  };
}
