// Each dimension is a tile that travels down through the ops that the step made.

import { div, fill, html, svg } from "../dom";
import { type Level, layOut, type Place, type Role, TILE, type Tile } from "./einsum-layout";
import type { DrawPicture } from "./picture";
import { canvas, curve, fitting, label, mix, ramp, set, stageTime, Ties } from "./sketch";

interface Data {
  /** The two operands and the result, as the equation has them. `...` has no role. */
  terms: { label: string; role: Role | "" }[][];
  tiles: Tile[];
  levels: Level[];
  problems: string[];
}

const MEANINGS: Record<Role, string> = {
  batch: "in both, and kept",
  contracting: "in both, summed",
  free: "in one, and kept",
  summed: "in one, summed first",
};

export const draw: DrawPicture<Data> = (element, { terms, tiles, levels, problems }, host) => {
  const ties = new Ties(host);
  const { places, bands, trays, width, height } = layOut(tiles, levels);
  const stages = levels.map((level, at) => {
    const { top, bottom } = bands[at] as { top: number; bottom: number };
    const band = svg(
      "g",
      { class: "hv-einsum-band", "data-op-name": level.name },
      svg("rect", { x: 1, y: top, width: width - 2, height: bottom - top, rx: 8 }),
      ...caption(level, top, at === 0),
    );
    const members = [...level.sums, ...level.values.flatMap((value) => value.tiles)];
    const journeys = members.map((number) => new Journey(number, tiles, places));
    const tray = svg(
      "g",
      { class: "hv-einsum-tray" },
      ...(trays[at] ?? []).flatMap(({ frame, name, nameY, isScalar }) => [
        svg("rect", { ...frame, rx: 8 }),
        label(frame.x + frame.width / 2, nameY, fitting(name.length, frame.width + 16, 14), {}, name),
        isScalar && label(frame.x + frame.width / 2, frame.y + 32, 14, { class: "hv-soft" }, "scalar"),
      ]),
    );
    return { band: ties.tie(band, level.ops), journeys, tray };
  });
  const journeys = stages.flatMap((stage) => stage.journeys);
  const drawing = canvas(
    width,
    height,
    "Where each dimension of the operands goes",
    ...stages.map(({ band }) => band),
    ...stages.map(({ tray }) => tray),
    ...journeys.flatMap(({ wires }) => wires),
    ...journeys.flatMap(({ parts }) => parts),
  );
  const letters = terms.flatMap((term, at) => [
    ["", ",", "→"][at] ?? "",
    ...term.map(({ label, role }) => html("span", { "data-role": role, "data-label": label }, label)),
  ]);
  const roles = (Object.keys(MEANINGS) as Role[]).filter((role) => tiles.some((tile) => tile.role === role));
  const legend = roles.map((role) =>
    html(
      "div",
      { "data-role": role },
      svg("svg", { viewBox: "-25 -25 50 50" }, outline(role)),
      div("", html("b", {}, role), div("", MEANINGS[role])),
    ),
  );
  const complaint = div("hv-problem", problems.join("\n"));
  fill(
    element,
    div("hv-einsum-equation", ...letters),
    div("hv-einsum-legend", ...legend),
    drawing,
    complaint,
  );
  followPointer(element);
  return {
    seek(moment) {
      const time = stageTime(moment, levels.length - 1);
      for (const [at, { band, journeys, tray }] of stages.entries()) {
        band.setAttribute("opacity", `${mix(0.25, 1, ramp(time, at - 1, at - 0.8))}`);
        tray.setAttribute("opacity", `${ramp(time, at - 1, at - 0.7)}`);
        for (const journey of journeys) journey.show(ramp(time, at - 1, at));
      }
    },
    select: (op) => ties.select(op),
  };
};

function caption({ name, attributes }: Level, top: number, isFirst: boolean): SVGTextElement[] {
  const lines = attributes.flatMap(({ name, lists }, at) => {
    const spans = lists.flatMap((dims, side) => [
      side ? " × [" : "[",
      ...dims.flatMap(({ dim, role }, place) => [
        place > 0 && ",",
        svg("tspan", { "data-role": role }, `${dim}`),
      ]),
      "]",
    ]);
    const numbers = label(10, top + 60 + at * 37, 17, { class: "hv-einsum-dims" }, ...spans);
    set(numbers, { "font-size": fitting(numbers.textContent?.length ?? 0, 140, 17) });
    return [label(10, top + 42 + at * 37, 13, { class: "hv-soft" }, name), numbers];
  });
  return [label(10, top + 23, 17, { "font-weight": "bold" }, isFirst ? "operands" : name), ...lines];
}

/** A shape for each role, so that colour is not alone in telling them apart. */
function outline(role: Role): SVGElement {
  const half = TILE / 2;
  const square = { x: -half, y: -half, width: TILE, height: TILE };
  const shapes = {
    batch: () => svg("rect", square),
    free: () => svg("rect", { ...square, rx: 13 }),
    contracting: () => svg("path", { d: `M${-half - 2} 0L-12 ${-half}H12L${half + 2} 0L12 ${half}H-12z` }),
    summed: () => svg("circle", { r: half, "stroke-dasharray": "5 3" }),
  };
  const shape = shapes[role]();
  shape.classList.add("hv-einsum-outline");
  return shape;
}

function tileShape({ label: letter, size, role }: Tile, attributes = {}): SVGGElement {
  return svg(
    "g",
    { class: "hv-einsum-tile", "data-role": role, "data-label": letter, ...attributes },
    outline(role),
    label(0, 2, fitting(letter.length, TILE - 10, 22), { class: "hv-einsum-letter" }, letter),
    label(0, 16, fitting(`${size}`.length, 26, 11.5), {}, `${size ?? "?"}`),
  );
}

/** A tile's way from its sources, and the wires that it leaves behind. */
class Journey {
  readonly wires: SVGPathElement[];
  readonly parts: SVGGElement[];
  private readonly travellers: SVGGElement[];
  private readonly arrived: SVGGElement;
  private readonly starts: Place[];
  private readonly end: Place;

  constructor(number: number, tiles: Tile[], places: Place[]) {
    const tile = tiles[number] as Tile;
    const sources = tile.sources.map((source) => tiles[source] as Tile);
    this.end = places[number] as Place;
    this.starts = tile.sources.map((source) => places[source] as Place);
    const { x, y, dim } = this.end;
    this.wires = sources.map(({ role, label }, at) => {
      const from = this.starts[at] as Place;
      const d = curve(from.x, from.y + TILE / 2, x, y - TILE / 2);
      const className = `hv-einsum-wire${tile.clash ? " hv-einsum-clash" : ""}`;
      return svg("path", { class: className, d, pathLength: 1, "data-role": role, "data-label": label });
    });
    this.travellers = sources.map((source) => tileShape(source, { "data-travels-to": number }));
    const isSum = dim === null;
    const shown = isSum ? { ...tile, label: "Σ" } : tile;
    this.arrived = tileShape(shown, {
      "data-tile": number,
      "data-label": tile.label,
      transform: `translate(${x} ${y})`,
    });
    const [letter, small] = this.arrived.querySelectorAll("text");
    if (isSum) small?.replaceChildren(tile.label);
    else this.arrived.append(label(-TILE / 2 - 7, -TILE / 2 + 10, 13, { class: "hv-einsum-dim" }, `${dim}`));
    if (tile.clash) {
      const text = `${tile.label}≠${tile.clash}`;
      this.arrived.classList.add("hv-einsum-clash");
      letter?.replaceChildren(text);
      letter?.setAttribute("font-size", `${fitting(text.length, TILE - 11, 22)}`);
      if (isSum) small?.replaceChildren("Σ");
    }
    this.parts = [...this.travellers, this.arrived];
  }

  show(share: number): void {
    const isThere = share === 1 || !this.starts.length;
    this.arrived.style.display = isThere ? "" : "none";
    for (const [at, from] of this.starts.entries()) {
      const traveller = this.travellers[at] as SVGGElement;
      // The same curve as the wire's.
      const [across, down] = [ramp(share, 0, 1), share * (1.5 - 1.5 * share + share * share)];
      traveller.style.display = isThere || share === 0 ? "none" : "";
      set(traveller, {
        transform: `translate(${mix(from.x, this.end.x, across)} ${mix(from.y, this.end.y, down)})`,
      });
      set(this.wires[at] as SVGPathElement, { "stroke-dasharray": `${share} 2` });
    }
  }
}

/** Pointing at a label anywhere picks out its whole way. */
function followPointer(element: HTMLElement): void {
  const follow = (label: string | undefined) => {
    for (const each of element.querySelectorAll<HTMLElement>("[data-label]")) {
      each.classList.toggle("hv-einsum-aside", label !== undefined && each.dataset.label !== label);
    }
  };
  element.addEventListener("pointerover", ({ target }) => {
    const label = (target as Element).closest<HTMLElement>("[data-label]")?.dataset.label;
    follow(label === "..." ? undefined : label);
  });
  element.addEventListener("pointerleave", () => follow(undefined));
}
