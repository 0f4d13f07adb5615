import { changeCount } from "./content";
import { button, div, fill, html, icon, select } from "./dom";
import type { Colouring, Frame, Input, Mode } from "./messages";

const MODE_NAMES: Record<Mode, string> = {
  compare: "Before/after",
  morph: "Morph",
  text: "Text",
  picture: "Picture",
  code: "Code",
};
/** The modes, in the order of their keys, 1 to 5. */
export const MODES = Object.keys(MODE_NAMES) as Mode[];

export interface HeaderEvents {
  setMode(mode: Mode): void;
  toggleList(): void;
  present(): void;
  search(query: string): void;
  visitNext(): void;
  goToChange(change: number): void;
  colourBy(colouring: Colouring): void;
  /** Labels for the inputs on which the program can be run. */
  inputs(): Promise<string[]>;
  setInput(input: Input): void;
  showValues(isOn: boolean): void;
  fail(error: unknown): void;
}

/** The step's name, and the tools that apply to every step. */
export class Header {
  readonly element: HTMLElement;
  readonly search = html("input", {
    type: "search",
    placeholder: "Find op or scope",
    "aria-label": "Find an op or value (/)",
  });
  private readonly title = html("b", { class: "hv-title" });
  private readonly counter = html("span", { class: "hv-counter", "aria-live": "polite" });
  private readonly modes: [Mode, HTMLButtonElement][];
  private readonly values = button("Values", "Show the values of a run on the graph (V)", () =>
    this.toggleValues(),
  );
  private readonly inputMenu: HTMLSelectElement;
  private readonly changes = div("hv-changes");
  private readonly changeCounter = html("span", { "aria-live": "polite" });
  private readonly kinds = select("Kind of change", [], (first) => this.events.goToChange(Number(first)));
  private readonly formula = html("code", { class: "hv-formula" });
  private readonly changeRow = div("hv-change", this.changes, this.formula);
  private change = 0;
  private hasValues = false;

  constructor(
    private readonly count: number,
    verdicts: HTMLElement[],
    menu: HTMLElement | null,
    private readonly events: HeaderEvents,
    isLive: boolean,
  ) {
    this.modes = MODES.map((mode, index) => {
      const text = mode === "compare" && !count ? "Graph" : MODE_NAMES[mode];
      return [mode, button(text, `${text} (${index + 1})`, () => events.setMode(mode))];
    });
    this.inputMenu = select("Input", [], (value) => events.setInput(Number(value)));
    this.inputMenu.disabled = !isLive;
    this.search.addEventListener("input", () => events.search(this.search.value));
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") events.visitNext();
    });
    const turn = (name: "previous" | "next", label: string, by: number) =>
      button(icon(name), label, () => events.goToChange(this.change + by));
    fill(
      this.changes,
      turn("previous", "Previous change (↑)", -1),
      div("hv-change-menu", this.changeCounter, this.kinds),
      turn("next", "Next change (↓)", 1),
    );
    this.changeRow.hidden = !count;
    const colourings: [string, string][] = [
      ["", "Cost"],
      ["flops", "FLOPs"],
      ["bytes", "Bytes moved"],
    ];
    const colouring = select("Colour by cost", colourings, (value) =>
      events.colourBy((value || null) as Colouring),
    );
    const list = button(icon("list"), "Show or hide the steps", events.toggleList);
    list.classList.add("hv-list-button");
    this.element = html(
      "header",
      { class: "hv-header" },
      div("hv-heading", this.title, this.counter, div("hv-verdicts", ...verdicts)),
      div(
        "hv-tools",
        list,
        div("hv-modes", ...this.modes.map(([, each]) => each)),
        this.values,
        this.inputMenu,
        isLive && colouring,
        div("hv-gap"),
        this.search,
        menu,
        button(icon("present"), "Present (F)", events.present),
      ),
      this.changeRow,
    );
  }

  /** Shows a frame's title and changes. `input` is the one that the values or the picture show. */
  show(frame: Frame, mode: Mode, input: Input, hasValues: boolean): void {
    this.title.title = this.title.textContent = frame.title;
    fill(this.counter, this.count > 0 && `Step ${frame.step + 1} of ${this.count}`);
    for (const [name, each] of this.modes) {
      each.ariaPressed = `${name === mode}`;
      each.hidden =
        (name === "morph" && !this.count) || (name === "picture" && !frame.hasPicture && mode !== name);
    }
    this.showChanges(frame);
    // A picture can't spare the height of a row.
    const isInHeading = this.changeRow.parentElement !== this.element;
    if (mode === "picture" && !isInHeading) this.counter.after(this.changeRow);
    if (mode !== "picture" && isInHeading) this.element.append(this.changeRow);
    this.hasValues = hasValues;
    this.values.ariaPressed = `${hasValues}`;
    this.inputMenu.hidden = typeof input !== "number";
    if (typeof input === "number")
      this.listInputs().then(() => Object.assign(this.inputMenu, { value: input }), this.events.fail);
  }

  private showChanges(frame: Frame): void {
    const { change, kinds, formula } = frame;
    const total = changeCount(frame);
    this.formula.title = this.formula.textContent = formula;
    this.change = change;
    this.changes.hidden = total < 2;
    fill(this.changeCounter, `change ${change + 1} of ${total.toLocaleString("en")}`);
    fill(
      this.kinds,
      ...kinds.map(({ first, count, summary }) =>
        html(
          "option",
          { value: first, selected: first <= change && change < first + count },
          count > 1 ? `${count} × ${summary}` : summary,
        ),
      ),
    );
  }

  toggleValues(): void {
    if (this.hasValues) this.events.showValues(false);
    else this.listInputs().then(() => this.events.showValues(true), this.events.fail);
  }

  private async listInputs(): Promise<void> {
    if (this.inputMenu.length) return;
    const labels = await this.events.inputs();
    if (!labels.length)
      throw new Error(
        "No made-up input gave a quick, whole run. Give arrays to viz.show, or --input to hlo-viz view.",
      );
    fill(
      this.inputMenu,
      ...labels.map((label, value) => html("option", { value }, `input ${value + 1}, ${label}`)),
    );
  }
}
