import { counted, div, fill, html, textButton } from "./dom";
import type { Ask } from "./link";
import type { ExplorerState, MoveOffer, MovePage, Prospects, Refusal } from "./messages";
import { declinedButton } from "./steplist";

export interface MoveEvents {
  apply(move: MoveOffer): void;
  /** The pointer or the focus is on a move of this op, or has left if it is null. */
  point(op: number | null): void;
  select(op: number): void;
  fail(error: unknown): void;
}

function moveButton(move: MoveOffer, events: MoveEvents): HTMLButtonElement {
  const element = html(
    "button",
    { type: "button", class: "hv-move", title: move.preview, "data-fails": move.fails },
    html("span", {}, move.title, move.fails && html("em", {}, " ✗ fails")),
    html("small", {}, move.subject),
  );
  // The second click of a double click would land on whatever move has taken this one's place.
  element.addEventListener("click", (event) => {
    if (event.detail < 2) events.apply(move);
  });
  const point = (isPointed: boolean) => () => {
    element.classList.toggle("hv-pointed", isPointed);
    events.point(isPointed ? move.op : null);
  };
  // Not pointerenter: that also fires when a new list appears under a pointer at rest.
  for (const name of ["pointermove", "focus"]) element.addEventListener(name, point(true));
  for (const name of ["pointerleave", "blur"]) element.addEventListener(name, point(false));
  return element;
}

function countOfMoves({ found, untried }: MovePage): string {
  if (!found) return untried ? "Looking for rewrites…" : "No rewrite applies";
  if (untried) return `${found.toLocaleString("en")}+ rewrites apply`;
  return `${counted(found, "rewrite")} ${found === 1 ? "applies" : "apply"}`;
}

/** The rewrites that apply now, a page at a time, and the ops that a pattern declined. */
export class MoveList {
  private readonly heading = div("hv-list-heading");
  private readonly list = div("hv-move-list");
  readonly element = div("hv-moves", this.heading, this.list);
  private asked = 0;
  private drawn = "";

  constructor(
    private readonly state: ExplorerState,
    private readonly ask: Ask,
    private readonly events: MoveEvents,
  ) {
    this.show(state.moves);
  }

  /** Moves the keyboard's focus down or up the list. */
  walk(direction: number): void {
    const buttons = [...this.list.querySelectorAll<HTMLElement>(":scope > button")];
    const here = buttons.findIndex((each) => each.matches(":focus"));
    buttons[here < 0 ? 0 : here + direction]?.focus();
  }

  private fetch(start: number): void {
    const ticket = ++this.asked;
    this.ask("moves", { start }).then((page) => {
      if (ticket === this.asked) this.show(page);
    }, this.events.fail);
  }

  private show(page: MovePage): void {
    const { start, size, moves, found, untried } = page;
    const isSearching = untried > 0 && moves.length < size;
    if (isSearching) this.fetch(start);
    fill(this.heading, this.state.failed ? "The last step failed" : countOfMoves(page));
    this.element.ariaBusy = `${isSearching}`;
    // Drawing the same again would drop a click that is under way.
    const content = `${[start, moves.length, isSearching]}`;
    if (content === this.drawn) return;
    if (!this.drawn.startsWith(`${start},`)) this.list.scrollTop = 0;
    this.drawn = content;
    const turn = (text: string, to: number) => textButton(text, () => this.fetch(to));
    const advice = this.state.failed
      ? "Undo it to go on."
      : "Click an op to see what each pattern says of it.";
    fill(
      this.list,
      start > 0 && turn("Earlier rewrites…", start - size),
      ...moves.flatMap((move, index) => [
        move.passName !== moves[index - 1]?.passName && div("hv-pass", move.passName),
        moveButton(move, this.events),
      ]),
      !isSearching && (untried > 0 || found > start + size) && turn("More rewrites…", start + size),
      !found && !isSearching && div("hv-pass", advice),
      !isSearching && this.declined(page),
    );
  }

  private declined({ declined, declinedCount, found, untried }: MovePage): HTMLElement | null {
    if (!declinedCount) return null;
    const entries = declined.map((each) => declinedButton(each, this.events.select));
    const summary = html(
      "summary",
      {},
      `Declined (${declinedCount.toLocaleString("en")}${untried ? "+" : ""})`,
    );
    const rest = declinedCount > declined.length && div("hv-pass", `These are the first ${declined.length}.`);
    return html("details", { class: "hv-refused", open: !found }, summary, ...entries, rest);
  }
}

/** The part of an op's card that says which patterns rewrite it, and why the others don't. */
export function prospectsPanel({ moves, refusals, mismatches }: Prospects, events: MoveEvents): HTMLElement {
  const entry = ({ pattern, reason }: Refusal) => div("hv-refusal", html("code", {}, pattern), reason);
  const isUnwanted = !moves.length && !refusals.length;
  return div(
    "hv-prospects",
    html("b", {}, moves.length ? "Applies here" : "No rewrite applies here"),
    ...moves.map((move) => moveButton(move, events)),
    ...refusals.map(entry),
    mismatches.length > 0 &&
      html(
        "details",
        { open: isUnwanted && mismatches.length < 4 },
        html("summary", {}, `${counted(mismatches.length, "pattern")} for other ops`),
        ...mismatches.map(entry),
      ),
  );
}
