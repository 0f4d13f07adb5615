// Answers the stepper from what hlo_viz/exporting/page.py put in an exported page.

import { counted } from "./dom";
import type { Answer, Args, Kind, Link } from "./link";
import type { Drawing, Frame, Listing, Page, PageStep, TextLine, Token, Traits, Viewpoint } from "./messages";
import { NO_FOLDS, overflow } from "./room";
import { matching } from "./search";

type Answerers = { [K in Kind]?: (args: Args<K>) => Answer<K> | undefined };

const HITS_AT_A_TIME = 50;
const LINES_AT_A_TIME = 600;
const NO_VALUES = "This page holds no values for this change and input.";
const NO_GRAPH = "This page has a graph for the first change of each kind, and code for the others.";
const NEEDS_A_KERNEL = "This needs a running notebook: the page holds only what was exported.";

export const bytesOf = (base64: string) =>
  Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** The part of a link that needs no kernel: the traits live in the page. */
export function localTraits(initial: Traits): Omit<Link, "isLive" | "ask"> {
  const changes = new EventTarget();
  const traits: Record<string, unknown> = { ...initial };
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

function answerersOf({ steps, lines, inputs, sources, traits, excerpts, hits, ends }: Page): Answerers {
  const holds = (words: string, query = "") => words.includes(query.trim().toLowerCase());
  const changeAt = (step: number, change?: number | null) =>
    steps[step]?.changes[change ?? steps[step].openingChange];
  const drawings = ({ step, change, input }: Viewpoint) =>
    changeAt(step, change)?.drawings[JSON.stringify(input ?? null)] ?? [];
  // The most detailed drawing that fits the room. Once a fold has been opened, it need not fit.
  const drawing = (viewpoint: Viewpoint) => {
    const all = drawings(viewpoint);
    const { room, folds } = viewpoint;
    const isOpened = folds !== traits._shown?.folds && folds?.revealed.length;
    return (
      all.find(({ frame }) => isOpened || !room || overflow(frame.panes, room).excess <= 1) ?? all.at(-1)
    );
  };
  return {
    frame({ viewpoint }) {
      const step = steps[viewpoint.step];
      if (!step) return undefined;
      const withoutValues = drawing({ ...viewpoint, input: null })?.frame;
      const frame =
        drawing(viewpoint)?.frame ??
        (withoutValues && { ...withoutValues, notice: NO_VALUES }) ??
        withoutGraph(step, viewpoint.change ?? step.openingChange);
      return frame && { ...frame, kinds: step.kinds };
    },
    morph: ({ viewpoint }) =>
      (drawing(viewpoint) ?? drawing({ ...viewpoint, input: null }))?.morph ?? undefined,
    code: ({ step, change }) => changeAt(step, change)?.code,
    text({ step, change, op, around }) {
      const sought = typeof op === "number" ? [op] : changeAt(step, change)?.ops;
      return steps[step] && listingOf(steps[step], lines, new Set(sought), around);
    },
    change_of: ({ step, op }) => steps[step]?.changeNumbers[op] ?? null,
    ends: () => ends,
    unfold({ viewpoint, what, target }) {
      const has = (name: string, each?: Drawing) =>
        each?.frame.panes.some(({ markup }) => markup.includes(`data-${name}="${target}"`));
      const plain = { ...viewpoint, input: null };
      const richest = drawings(plain)[0];
      if (what === "op" && (!richest || has("op", drawing(plain)))) return viewpoint.folds ?? NO_FOLDS;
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

/** The frame of a change whose graphs the page lacks. The stepper shows it as code. */
function withoutGraph(step: PageStep, change: number): Frame | undefined {
  const other = step.changes[step.openingChange]?.drawings.null?.[0]?.frame;
  const stored = step.changes[change];
  if (!other || !stored) return undefined;
  const { formula, summary } = stored;
  const legend = { markup: "", width: 0 };
  return { ...other, change, formula, summary, panes: [], legend, isFolded: false, notice: NO_GRAPH };
}

/** Some hundred lines of a step's diff, as `Diff.window` in hlo_viz/views/text_diff.py chooses them. */
function listingOf(
  { text, textNotice }: PageStep,
  tokens: Token[][],
  sought: Set<number | null>,
  around?: number | null,
): Listing {
  const firstSought = text.findIndex(([, , op]) => sought.has(op));
  const centre = around ?? Math.max(firstSought, 0);
  const start = Math.max(Math.min(centre - LINES_AT_A_TIME / 3, text.length - LINES_AT_A_TIME), 0);
  const stop = Math.min(start + LINES_AT_A_TIME, text.length);
  const gap = (count: number, noun: string, leadsTo: number): TextLine[] =>
    count > 0 ? [{ sign: "…", tokens: [["matched", counted(count, noun)]], op: null, leadsTo }] : [];
  const shown = text
    .slice(start, stop)
    .map(([sign, line, op]): TextLine => ({ sign, tokens: tokens[line] ?? [], op, marked: sought.has(op) }));
  const above = gap(start, "earlier line", start - 1);
  const below = gap(text.length - stop, "later line", stop);
  return {
    lines: [...above, ...shown, ...below],
    centre: above.length + centre - start,
    notice: textNotice,
  };
}
