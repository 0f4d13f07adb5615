import type { Link } from "./protocol";

export function mountExplorer(_root: HTMLElement, _link: Link, _signal: AbortSignal): void {}
