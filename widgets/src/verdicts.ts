import { button, div, fill, html, messageOf } from "./dom";
import type { Ask } from "./link";
import type { VerdictData } from "./messages";

export const SIGNS: Record<string, string> = {
  same: "✓",
  edge: "≈",
  different: "✗",
  invalid: "✗",
  unchecked: "?",
};

const HOW = "Each step is checked by running the program before and after it.";

export function statusOf({ hasEdge, status }: VerdictData): string {
  return hasEdge ? "edge" : status;
}

export interface VerdictEvents {
  /** With the guilty change of each new step that has one. */
  changed(guilty: Record<number, number>): void;
  /** Resolves when the user is not waiting for anything. */
  idle(): Promise<void>;
  go(step: number): void;
  showCounterexample(): void;
}

/** Has the steps checked in the background, a slice at a time, and shows the current one's verdict. */
export class Verdicts {
  readonly badge = html("button", { type: "button", class: "hv-verdict" });
  /** Leads to the first step that goes wrong, from any other. */
  readonly alarm = html("button", {
    type: "button",
    class: "hv-end",
    "data-status": "different",
    hidden: true,
  });
  readonly panel = div("hv-finding");
  private readonly known: (VerdictData | null)[] = [];
  private firstWrong = -1;
  /** Why the checking stands still. */
  private stopped = "";
  private step = 0;
  private shown = "";
  private isOpen = false;
  private isPatient = false;

  constructor(
    private readonly count: number,
    private readonly ask: Ask,
    private readonly events: VerdictEvents,
    private readonly signal: AbortSignal,
  ) {
    this.badge.hidden = !count;
    this.alarm.addEventListener("click", () => events.go(this.firstWrong));
    this.badge.addEventListener("click", () => {
      this.isOpen = !this.isOpen;
      this.show(this.step);
    });
  }

  of(step: number): VerdictData | null {
    return this.known[step] ?? null;
  }

  async collect(patient = false): Promise<void> {
    [this.stopped, this.isPatient] = ["", patient];
    while (this.known.length < this.count && !this.stopped) {
      this.show(this.step);
      await this.events.idle();
      if (this.signal.aborted || this.stopped) break;
      let guilty = {};
      try {
        const slice = await this.ask("check", {
          start: this.known.length,
          patient,
        });
        for (const verdict of slice.verdicts) {
          const isWrong = verdict?.status === "different" || verdict?.status === "invalid";
          if (isWrong && this.firstWrong < 0) this.firstWrong = this.known.length;
          this.known.push(verdict);
        }
        guilty = slice.guilty ?? {};
        if (slice.paused) this.stopped = "This program takes a while to run.";
      } catch (error) {
        this.stopped = messageOf(error);
      }
      this.events.changed(guilty);
    }
    if (patient && this.stopped) await this.ask("stop_check", {}).catch(() => {});
    this.isPatient = false;
    this.show(this.step);
  }

  private stop(): void {
    this.stopped = "You stopped the check.";
  }

  show(step: number): void {
    this.step = step;
    const verdict = this.of(step);
    // Drawing the same again would drop a text selection, or a click that is under way.
    const state = JSON.stringify([
      step,
      Boolean(verdict),
      this.stopped,
      this.isPatient,
      this.isOpen,
      this.firstWrong,
    ]);
    if (state === this.shown || !this.count) return;
    this.shown = state;
    const status = verdict ? statusOf(verdict) : this.stopped ? "unchecked" : "checking";
    this.badge.dataset.status = this.panel.dataset.status = status;
    fill(
      this.badge,
      verdict ? `${SIGNS[status]} ${verdict.summary}` : this.stopped ? "? not checked" : "checking…",
    );
    const reason = verdict?.reason || (verdict?.example ? "" : HOW);
    this.badge.title = verdict ? `${verdict.summary}. ${reason}` : HOW;
    const isTold = verdict?.status !== "same" || this.isOpen;
    this.alarm.hidden = this.firstWrong < 0 || this.firstWrong === step;
    this.alarm.textContent = `✗ step ${this.firstWrong + 1} goes wrong`;
    this.alarm.title = this.alarm.ariaLabel = `Step ${this.firstWrong + 1} is the first that goes wrong`;
    const lead = (text: string, onClick: () => void) => button(text, text, onClick);
    fill(
      this.panel,
      verdict &&
        isTold &&
        div(
          "",
          html("b", {}, `${verdict.summary}. `),
          `${reason} `,
          verdict.example && lead("Show these values on the graph", this.events.showCounterexample),
        ),
      isTold && verdict?.example && html("pre", {}, verdict.example),
      this.isPatient &&
        div(
          "",
          "Checking, for as long as it takes. ",
          lead("Stop", () => this.stop()),
        ),
      !verdict &&
        !this.isPatient &&
        this.stopped &&
        div(
          "",
          `Not checked yet. ${this.stopped} `,
          lead("Check anyway", () => this.collect(true)),
        ),
    );
  }
}
