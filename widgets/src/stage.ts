import { CodeView } from "./code";
import type { Content } from "./content";
import { div } from "./dom";
import { Graphs, type GraphsEvents } from "./graphs";
import { highlight } from "./inspector";
import { ListingView } from "./listing";
import type { Mode, RoomSize } from "./messages";
import { type PictureEvents, PictureView } from "./picture";
import type { Chosen } from "./player";
import { overflow, roomOf } from "./room";
import { hasGraphs, type ViewState } from "./view-state";

export interface StageEvents extends GraphsEvents, Omit<PictureEvents, "light" | "reveal"> {
  /** Asks for the text about a line that is left out. */
  turnTo(line: number): void;
}

/** The graph's share of the width beside a picture. stepper.css has the rest. */
const BESIDE_A_PICTURE = 0.38;

/** The middle of the stepper: what each mode shows, and the room that it has. */
export class Stage {
  readonly element: HTMLElement;
  readonly graphs: Graphs;
  readonly picture: PictureView;
  private readonly listing: ListingView;
  private readonly code: CodeView;
  /** What is on screen. */
  content: Content | null = null;

  constructor(choices: Chosen, events: StageEvents, signal: AbortSignal) {
    const pick = (target: number) => events.pick({ what: "op", target });
    this.graphs = new Graphs(events, signal);
    this.listing = new ListingView(pick, events.turnTo, signal);
    this.code = new CodeView(pick, signal);
    this.picture = new PictureView(choices, {
      ...events,
      light: (ops) => highlight(this.graphs.element, "hv-lit", ops),
      reveal: (op) => this.graphs.reveal(op),
    });
    this.listing.element.hidden = this.code.element.hidden = true;
    const views = [this.picture, this.graphs, this.listing, this.code];
    this.element = div("hv-views", ...views.map((view) => view.element));
  }

  show(content: Content, keepsCamera: boolean): void {
    const { state, frame, morph, text, code, picture } = content;
    this.content = content;
    this.graphs.unfolder.hidden = !frame.isFolded && !state.isUnfolded;
    this.graphs.unfolder.ariaPressed = `${state.isUnfolded}`;
    this.picture.show(picture, state.input !== null);
    for (const view of [this.graphs, this.listing, this.code]) view.element.hidden = view !== this.view;
    if (text) this.listing.show(text);
    else if (code) this.code.show(code);
    else this.graphs.show(frame.panes, morph, keepsCamera);
  }

  reveal(op: number): void {
    this.view.reveal(op);
  }

  has(op: number): boolean {
    return this.view.element.querySelector(`[data-op="${op}"], [data-folded="${op}"]`) !== null;
  }

  /**
   * The room for the graphs of a state, or its own if that will still do. A `card` takes room only
   * from graphs that it would crop, so that a click on a small one moves nothing.
   */
  roomFor({ mode, room: old }: ViewState, card: HTMLElement): RoomSize | undefined {
    if (!this.element.clientWidth || !hasGraphs(mode)) return old;
    const whole = this.measured(mode, null);
    const beside = this.measured(mode, card);
    const fits = (room: RoomSize) =>
      this.content !== null && overflow(this.content.frame.panes, room).excess <= 1;
    const room = `${old}` === `${beside}` || !fits(beside) ? beside : whole;
    // Longer notes take a line from one step's room. That is worth no new drawing if the old one fits.
    const isSame = old && old[0] === room[0] && old[2] === room[2] && Math.abs(old[1] - room[1]) <= 40;
    return isSame && (old[1] <= room[1] || fits(room)) ? old : room;
  }

  get hasGraphs(): boolean {
    return this.view === this.graphs;
  }

  private get view(): Graphs | ListingView | CodeView {
    if (this.content?.text) return this.listing;
    return this.content?.code ? this.code : this.graphs;
  }

  private measured(mode: Mode, card: HTMLElement | null): RoomSize {
    const { element } = this;
    const { clientWidth, clientHeight } = element;
    if (mode !== "picture")
      return roomOf(element, clientWidth - (card?.offsetWidth ?? 0), clientHeight, mode === "compare");
    // Until the picture is there, the list of steps has yet to give way, and the card to move.
    const isThere = this.content?.state.mode === mode;
    const width = isThere ? clientWidth : (element.parentElement?.clientWidth ?? clientWidth);
    return roomOf(
      element,
      width * BESIDE_A_PICTURE,
      clientHeight - (isThere && card ? card.offsetHeight : 0),
      false,
    );
  }
}
