import { clamp, counted, div, fill, html } from "../dom";
import type { CaseData, Path, Run, State } from "./case-data";
import { Ladder, STAGES } from "./case-ladder";
import { Layout } from "./case-layout";
import type { DrawPicture } from "./picture";

const INDEX = "case.index";
const MAX_LABELLED = 20;

export const draw: DrawPicture<CaseData> = (element, data, host) => {
  const layout = new Layout(data);
  const [before, after] = [new Ladder(data, layout), new Ladder(data, layout)];
  before.seek(0);
  after.seek(STAGES);
  const scores = { before: div("hv-case-score"), after: div("hv-case-score") };
  const [low, high] = [(data.runs[0] as Run).index, (data.runs.at(-1) as Run).index];
  const slider = html("input", {
    type: "range",
    min: low,
    max: high,
    "aria-label": `The index, ${data.index}`,
  });
  const [readout, bars] = [html("output"), chart(data)];
  const current = () => data.runs[slider.valueAsNumber - low] as Run;
  const lightPath = () => host.light(opsOnThePath(data, current()));

  const show = (index: number) => {
    slider.value = `${index}`;
    const run = current();
    fill(readout, html("span", {}, `${data.index} = `), html("b", {}, `${index}`));
    for (const side of ["before", "after"] as const) fill(scores[side], ...score(side, run[side]));
    for (const bar of bars) bar.classList.toggle("hv-case-current", bar.dataset.index === `${index}`);
    before.follow(run);
    after.follow(run);
    lightPath();
  };
  const choose = (index: number) => {
    host.memory.set(INDEX, index);
    show(index);
  };
  slider.addEventListener("input", () => choose(slider.valueAsNumber));

  const sides = div(
    "hv-case-sides",
    html("div", { "data-side": "before" }, scores.before, before.element),
    html("div", { "data-side": "after" }, scores.after, after.element),
  );
  const dial = div("hv-case-dial", div("hv-case-chart", ...bars), slider);
  dial.style.setProperty("--hv-case-columns", `${bars.length}`);
  fill(element, sides, div("hv-case-index", readout, dial), div("hv-case-remarks", remarks(data)));

  const dataOf = (event: Event, name: string) =>
    (event.target as Element).closest(`[data-${name}]`)?.getAttribute(`data-${name}`);
  element.addEventListener("click", (event) => {
    const index = dataOf(event, "index") ?? dataOf(event, "branch");
    if (index) choose(Number(index));
  });
  sides.addEventListener("pointerover", (event) => {
    const ops = dataOf(event, "ops");
    if (ops) host.light(ops.split(",").map(Number));
    else lightPath();
  });
  sides.addEventListener("pointerleave", lightPath);

  // Each peel costs the last branch one more comparison.
  const last = data.branches.at(-1)?.number as number;
  show(clamp((host.memory.get(INDEX) as number | undefined) ?? last, low, high));
  return {
    seek: ({ progress }) => after.seek(progress * STAGES),
    select(op) {
      before.mark(op);
      after.mark(op);
      lightPath();
    },
  };
};

function score(side: string, { branch, comparisons, result }: Path): Node[] {
  const title = side === "before" ? "Before" : "After";
  const outcome = `branch ${branch}${result === null ? "" : ` gives ${result}`}`;
  return [
    div("hv-case-count", html("span", {}, `${title}: `), html("b", {}, counted(comparisons, "comparison"))),
    html("div", { class: "hv-case-outcome", title: outcome }, outcome),
  ];
}

/** A bar for each index, as high as its comparisons after the step. */
function chart({ runs, branches }: CaseData): HTMLElement[] {
  const [first, last] = [branches[0]?.number, branches.at(-1)?.number] as [number, number];
  const isLabelled = runs.length <= MAX_LABELLED;
  return runs.map(({ index, after }) => {
    const bar = div("hv-case-bar");
    bar.style.height = `${(1.6 * after.comparisons) / Math.max(branches.length - 1, 1)}em`;
    const attributes = {
      class: index < first || index > last ? "hv-case-outside" : undefined,
      title: `Index ${index}: branch ${after.branch}, after ${counted(after.comparisons, "comparison")}`,
      "data-index": index,
    };
    return html("div", attributes, bar, div("hv-case-tick", isLabelled && `${index}`));
  });
}

function opsOnThePath({ tests, branches, before, after }: CaseData, run: Run): number[] {
  const through = (state: State, path: Path) => [
    ...tests.slice(0, path.comparisons).flatMap((test) => test.ops),
    ...(state.case && !path.matched ? [state.case.op] : []),
    ...(branches.find((branch) => branch.number === path.branch)?.ops ?? []),
  ];
  return [...through(before, run.before), ...through(after, run.after)];
}

function remarks({ given, runs }: CaseData): string {
  const results =
    runs[0]?.after.result === null
      ? "The branches are entered, not computed."
      : given.length
        ? `Run with ${given.join(", ")}.`
        : "";
  return `Bars count comparisons. Hatched indices are out of range. ${results}`;
}
