// The lowered sort's loop counters and the comparator's two answers, around bars that swap as it runs.

import { counted, div, html } from "../dom";
import { type Performance, playing, type Run } from "./playhead";
import { notice, type Ties, write } from "./sketch";
import { Bars, type Comparison, type Lane } from "./sort-bars";

interface Data extends Run {
  lanes: Lane[];
  operands: string[];
  loops: { name: string; op: number; trips: number }[];
  comparisons: Comparison[];
  isComplete: boolean;
  names: Record<"ab" | "ba" | "swap", string>;
  ops: Record<"read" | "ab" | "ba" | "swap" | "write" | "keep", number[]>;
  notice: string;
}

/** The share of a comparison at which each answer is known. */
const KNOWN = { ab: 0.2, ba: 0.33, swap: 0.46 };
const PARTS = ["ab", "ba", "swap"] as const;

export const draw = playing((data: Data, ties: Ties): Performance => {
  const { comparisons, loops, names, ops } = data;
  const bars = new Bars(data.lanes, data.operands, comparisons);
  const counters = loops.map(() => html("b"));
  const tally = div("hv-sort-tally");
  const head = div(
    "hv-sort-head",
    ...loops.map(({ name, op, trips }, at) =>
      ties.tie(
        div("hv-sort-counter", `${name} = `, counters[at], html("small", {}, ` < ${Math.max(trips, 0)}`)),
        [op],
      ),
    ),
    tally,
  );
  const card = (part: (typeof PARTS)[number]) => {
    const [question, answer] = [div("hv-sort-question"), div("hv-sort-answer")];
    const element = ties.tie(
      div("hv-sort-card", div("hv-sort-name", names[part]), question, answer),
      ops[part],
    );
    element.dataset.part = part;
    return { element, question, answer };
  };
  const cards = { ab: card("ab"), ba: card("ba"), swap: card("swap") };
  const moral = div("hv-sort-moral");
  const ending = `The loops have ended${bars.keepsTwinsInOrder ? ", and equal keys have kept their order" : ""}.`;
  let swaps = 0;
  const swapsAfter = comparisons.map(({ swap }) => (swaps += Number(swap)));

  const show = (beat: number, share: number) => {
    const comparison = comparisons[beat];
    const isOver = beat === comparisons.length - 1 && share === 1;
    const [a, b] = bars.show(beat, share, KNOWN.swap);
    const isDecided = share >= KNOWN.swap;
    for (const [at, counter] of counters.entries()) write(counter, `${comparison?.indices[at] ?? "–"}`);
    const swapped = counted(swapsAfter[isDecided ? beat : beat - 1] ?? 0, "swap");
    write(tally, `Comparison ${beat + 1} of ${comparisons.length}, ${swapped}`);
    write(cards.ab.question, `cmp(${a}, ${b})`);
    write(cards.ba.question, `cmp(${b}, ${a})`);
    write(cards.swap.question, `not ${names.ab} and ${names.ba}`);
    for (const part of PARTS) {
      const answer = comparison && share >= KNOWN[part] ? `${comparison[part]}` : "";
      cards[part].element.dataset.answer = answer;
      write(
        cards[part].answer,
        (part === "swap" && { true: "⇄ swap", false: "keep" }[answer]) || answer || "?",
      );
    }
    if (!comparisons.length) write(moral, "There are no two neighbours to compare.");
    else if (isOver && data.isComplete) write(moral, ending);
    else
      write(moral, !comparison ? "The input, before the first sweep." : isDecided ? moralOf(comparison) : "");
    const reached = PARTS.findLast((part) => share >= KNOWN[part]) ?? "read";
    const outcome = reached === "swap" ? ops[comparison?.swap ? "write" : "keep"] : [];
    ties.activate(comparison ? [...ops[reached], ...outcome] : []);
  };
  return {
    parts: [
      head,
      bars.element,
      div("hv-sort-cards", ...PARTS.map((part) => cards[part].element)),
      moral,
      notice(data.notice),
    ],
    noun: "comparison",
    beats: comparisons.length,
    milliseconds: (beat) => (comparisons[beat]?.swap ? 1500 : 1100),
    show,
  };
});

function moralOf({ ab, ba, swap }: Comparison): string {
  if (swap) return "b must come before a, so they swap.";
  if (ab === ba) return `${ab ? "Each" : "Neither"} comes first: a tie, so they keep their order.`;
  return "a comes before b already.";
}
