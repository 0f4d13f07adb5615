import { button, div, fill, html, icon, messageOf } from "./dom";
import { type Action, Position } from "./explorer-position";
import { bindKeys, hasFocus } from "./keys";
import type { Ask, Link } from "./link";
import type { ExplorerState } from "./messages";
import { busySwitch, togglePresenting } from "./shell";

/** Follows the kernel's exploration. Each of its states gets a Position, and the kernel alone moves on. */
class Explorer {
  private readonly place = div("hv-place");
  private readonly problem = html("div", { class: "hv-problem", role: "alert" });
  readonly element = div("hv-explorer", this.place, this.problem);
  private readonly setBusy = busySwitch(this.element);
  private state: ExplorerState | null = null;
  private position: Position | null = null;
  private lifetime = new AbortController();
  private isActing = false;
  private isLoading = false;

  constructor(
    private readonly root: HTMLElement,
    private readonly link: Link,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener("abort", () => this.lifetime.abort());
    link.watch("_edition", () => this.catchUp(), signal);
    this.bindKeys();
  }

  async catchUp(): Promise<void> {
    if (this.isLoading) return;
    this.isLoading = true;
    this.showBusy();
    try {
      while (!this.signal.aborted && (this.state?.edition ?? -1) < this.edition) {
        this.lifetime.abort();
        const sent = this.link.get("_state");
        await this.show(sent.edition === this.edition ? sent : await this.link.ask("current_state", {}));
      }
    } catch (error) {
      fill(this.problem, messageOf(error));
    }
    this.isLoading = false;
    this.showBusy();
  }

  private get edition(): number {
    return this.link.get("_edition");
  }

  private async show(state: ExplorerState): Promise<void> {
    if (this.signal.aborted) return;
    const old = this.position?.element;
    const isFirst = this.state === null;
    const ask: Ask = (kind, args) => this.link.ask(kind, args, state.edition);
    this.lifetime = new AbortController();
    const act = (action: Action) => this.act(action, state.edition);
    this.state = state;
    const presenter = button(icon("present"), "Present (F)", () => this.present());
    this.position = new Position(state, ask, act, this.actions(state), presenter, this.lifetime.signal);
    // The old one stays on top until the new one has something to show.
    this.place.append(this.position.element);
    await this.position.open(state.plays && !isFirst);
    const hadFocus = old && hasFocus(old);
    old?.remove();
    if (hadFocus) this.root.focus({ preventScroll: true });
    fill(this.problem);
  }

  private can(action: Action, { edition, count, failed, moves }: ExplorerState): boolean {
    const takesBack = action === "undo" || action === "restart";
    // A state that could not be drawn can still be taken back.
    if (edition !== this.edition) return takesBack;
    return takesBack ? count > 0 : !failed && moves.found + moves.untried > 0;
  }

  private actions(state: ExplorerState): HTMLElement[] {
    const tool = (action: Action, text: string, label: string) => {
      const element = button(text, label, () => this.act(action));
      element.dataset.action = `${action}`;
      element.ariaDisabled = `${!this.can(action, state)}`;
      return element;
    };
    return [
      tool("undo", "Undo", "Undo (U)"),
      tool("restart", "Start over", "Start over"),
      tool("finish", "Let the driver finish", "Let the driver finish (D)"),
    ];
  }

  private async act(action: Action, edition = this.edition): Promise<void> {
    if (!this.state || this.isActing || this.isLoading || !this.can(action, this.state)) return;
    this.isActing = true;
    this.showBusy();
    try {
      await this.link.ask("act", { action }, edition);
    } catch (error) {
      fill(this.problem, messageOf(error));
    }
    this.isActing = false;
    this.showBusy();
  }

  private showBusy(): void {
    this.setBusy(this.isActing || this.isLoading);
  }

  private present(): void {
    togglePresenting(this.root).catch((error) => fill(this.problem, messageOf(error)));
  }

  private bindKeys(): void {
    const zoom = (factor: number) => () => this.position?.screen.graphs.zoom(factor);
    const actions = {
      ArrowDown: () => this.position?.moves.walk(1),
      ArrowUp: () => this.position?.moves.walk(-1),
      u: () => this.act("undo"),
      d: () => this.act("finish"),
      1: () => this.position?.setMode("now"),
      2: () => this.position?.setMode("compare"),
      3: () => this.position?.setMode("morph"),
      f: () => this.present(),
      "+": zoom(1.25),
      "=": zoom(1.25),
      "-": zoom(0.8),
      0: () => this.position?.screen.graphs.fitWhole(),
      Escape: () => this.position?.pick(null),
    };
    bindKeys(this.root, actions, this.signal);
  }
}

export function mountExplorer(root: HTMLElement, link: Link, signal: AbortSignal): void {
  const explorer = new Explorer(root, link, signal);
  root.append(explorer.element);
  explorer.catchUp();
}
