import { type Child, div, fill, html, messageOf, textButton } from "./dom";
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
  /** More verdicts are known. `guilty` has the change that makes the difference, for each wrong step. */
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

  /** Asks for the verdicts that are lacking. A `patient` check has no time limit. */
  async collect(patient = false): Promise<void> {
    this.stopped = "";
    this.isPatient = patient;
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
    if (verdict) this.showBadge(statusOf(verdict), `${SIGNS[statusOf(verdict)]} ${verdict.summary}`);
    else if (this.stopped) this.showBadge("unchecked", "? not checked");
    else this.showBadge("checking", "checking…");
    this.badge.title = verdict ? `${verdict.summary}. ${reasonOf(verdict)}` : HOW;
    this.alarm.hidden = this.firstWrong < 0 || this.firstWrong === step;
    this.alarm.textContent = `✗ step ${this.firstWrong + 1} goes wrong`;
    this.alarm.title = this.alarm.ariaLabel = `Step ${this.firstWrong + 1} is the first that goes wrong`;
    fill(this.panel, ...this.finding(verdict), this.offer(verdict));
  }

  private showBadge(status: string, text: string): void {
    this.badge.dataset.status = this.panel.dataset.status = status;
    fill(this.badge, text);
  }

  /** A verdict's reason and its counterexample. "Same" is explained only after a click on the badge. */
  private finding(verdict: VerdictData | null): Child[] {
    if (!verdict || (verdict.status === "same" && !this.isOpen)) return [];
    const { summary, example } = verdict;
    const showing = example && textButton("Show these values on the graph", this.events.showCounterexample);
    return [
      div("", html("b", {}, `${summary}. `), `${reasonOf(verdict)} `, showing),
      example && html("pre", {}, example),
    ];
  }

  /** The offer to stop a patient check, or to start one. */
  private offer(verdict: VerdictData | null): Child {
    const stop = textButton("Stop", () => this.stop());
    if (this.isPatient) return div("", "Checking, for as long as it takes. ", stop);
    if (verdict || !this.stopped) return null;
    const start = textButton("Check anyway", () => this.collect(true));
    return div("", `Not checked yet. ${this.stopped} `, start);
  }
}

function reasonOf({ reason, example }: VerdictData): string {
  return reason || (example ? "" : HOW);
}
