// Answers the stepper from what hlo_viz/widgets/page.py put in an exported page.

import type { Details, Frame, Link, Listing, MorphData, Opening, Sight, Target, Verdict } from "./protocol";

interface Answers {
  verdict: Verdict | null;
  text: Listing;
  frames: Record<string, Frame>;
  morphs: Record<string, MorphData>;
  details: Record<string, Details>;
  picture?: object;
  noPicture?: string;
}

interface Content {
  traits: { _opening: Opening } & Record<string, unknown>;
  inputs: string[];
  steps: Record<number, Answers>;
}

type Question = Sight & Target & { query: string; start: number; options?: object };

const NEEDS_A_KERNEL = "This needs a running notebook: the page holds only what was exported.";

export async function linkToPage(packed: string): Promise<Link> {
  const bytes = new Blob([Uint8Array.from(atob(packed), (character) => character.charCodeAt(0))]);
  const content: Content = await new Response(
    bytes.stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
  const changes = new EventTarget();
  return {
    isLive: false,
    get: <Value>(name: string) => content.traits[name] as Value,
    set(name, value) {
      if (content.traits[name] === value) return;
      content.traits[name] = value;
      changes.dispatchEvent(new Event(name));
    },
    watch: (name, onChange, signal) => changes.addEventListener(name, onChange, { signal }),
    watchKernel() {},
    async ask<Answer>(kind: string, args = {}) {
      const found = answer(content, kind, args as Question);
      if (found === undefined) throw new Error(NEEDS_A_KERNEL);
      return found as Answer;
    },
  };
}

function answer(content: Content, kind: string, question: Question): unknown {
  const step = content.steps[question.step];
  const wanted = question.query?.trim().toLowerCase() ?? "";
  switch (kind) {
    case "frame":
      return step?.frames[JSON.stringify(question.input)];
    case "morph":
      return step?.morphs[JSON.stringify(question.input)];
    case "text":
      return step?.text;
    case "picture":
      if (step?.noPicture) throw new Error(step.noPicture);
      return question.options ? undefined : step?.picture;
    case "details":
      return step?.details[`${question.what} ${question.target}`] ?? null;
    case "inputs":
      return content.inputs;
    case "check":
      return { verdicts: [content.steps[question.start]?.verdict ?? null], paused: false };
    case "rows": {
      const rows = content.traits._opening.rows.rows.filter((row) => row.words.includes(wanted));
      return { total: rows.length, start: 0, rows };
    }
    case "search": {
      const ops = Object.entries(step?.details ?? {})
        .filter(([key, details]) => key.startsWith("op") && details.title.toLowerCase().includes(wanted))
        .map(([key, details]) => ({ op: Number(key.slice(3)), label: details.title }));
      return { total: ops.length, ops };
    }
  }
}
