// Answers the stepper from what hlo_viz/export/page.py put in an exported page.

import type { Answer, Args, Kind, Link } from "./link";
import type { Page, Traits, Viewpoint } from "./messages";

type Answerers = { [K in Kind]?: (args: Args<K>) => Answer<K> | undefined };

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

function answerersOf({ steps, inputs, sources, traits }: Page): Answerers {
  const key = ({ input }: Viewpoint) => JSON.stringify(input ?? null);
  const holds = (words: string, query = "") => words.toLowerCase().includes(query.trim().toLowerCase());
  return {
    frame: ({ viewpoint }) => steps[viewpoint.step]?.frames[key(viewpoint)],
    morph: ({ viewpoint }) => steps[viewpoint.step]?.morphs[key(viewpoint)],
    text: ({ step }) => steps[step]?.text,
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
    search({ step, query }) {
      const ops = Object.entries(steps[step]?.details ?? {}).flatMap(([name, details]) =>
        details && name.startsWith("op") && holds(details.title, query)
          ? [{ op: Number(name.slice(3)), label: details.title }]
          : [],
      );
      return { total: ops.length, ops };
    },
  };
}
