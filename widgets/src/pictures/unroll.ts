import { counted, div, fill, html } from "../dom";
import type { DrawPicture, Host } from "./picture";
import { listed, type Tile, type UnrollData } from "./unroll-data";
import { slabCount } from "./unroll-grid";
import { SCENES } from "./unroll-scenes";
import { Theatre } from "./unroll-theatre";

const PINNED = "unroll.pinned";

export const draw: DrawPicture<UnrollData> = (element, data, host) => {
  const scene = SCENES[data.pattern];
  const theatre = new Theatre(data, scene.stages, scene.rows);
  scene.play(theatre);
  theatre.seek(scene.stages);
  const pointer = new Pointer(theatre.element, data, host);
  fill(
    element,
    faults(data),
    theatre.element,
    pointer.readout,
    div("hv-unroll-remarks", remarks(data).join(" ")),
  );
  return {
    seek: ({ progress }) => theatre.seek(progress * scene.stages),
    select: (op) => pointer.select(op),
  };
};

/** The tile that is pointed at, pinned by a click, or selected in the graph. */
class Pointer {
  readonly readout = html("div", { class: "hv-unroll-readout", "aria-live": "polite" });
  private hovered: Tile | undefined;
  private selected: Tile | undefined;

  constructor(
    private readonly sheet: SVGSVGElement,
    private readonly data: UnrollData,
    private readonly host: Host,
  ) {
    const under = (event: Event) =>
      this.tile((event.target as Element).closest<SVGElement>("[data-tile]")?.dataset.tile);
    const hover = (tile?: Tile) => {
      this.hovered = tile;
      this.show();
    };
    sheet.addEventListener("pointerover", (event) => hover(under(event)));
    sheet.addEventListener("pointerleave", () => hover());
    sheet.addEventListener("click", (event) =>
      this.pin(under(event) === this.pinned ? undefined : under(event)),
    );
    // Tab reaches one op of each lane, since the arrows turn the steps.
    for (const [index, drawn] of this.oneOpOfEachLane()) {
      drawn.setAttribute("tabindex", "0");
      drawn.ariaLabel = `Tile ${index}`;
      drawn.addEventListener("focus", () => drawn.matches(":focus-visible") && hover(this.tile(index)));
      drawn.addEventListener("blur", () => hover());
    }
    this.show();
  }

  /** A fork or a join is on the way of every tile, and so stands for none. */
  select(op: number | null): void {
    const owners = this.data.tiles.filter((tile) => op !== null && tile.ops.includes(op));
    this.selected = owners.length === 1 ? owners[0] : undefined;
    this.show();
  }

  private get pinned(): Tile | undefined {
    return this.tile(this.host.memory.get(PINNED));
  }

  private tile(index: unknown): Tile | undefined {
    return this.data.tiles.find((tile) => `${tile.index}` === `${index}`);
  }

  private oneOpOfEachLane(): Map<string | undefined, SVGElement> {
    const boxes = [...this.sheet.querySelectorAll<SVGElement>(".hv-unroll-op")].reverse();
    return new Map(boxes.map((box) => [box.dataset.tile, box]));
  }

  private pin(tile: Tile | undefined): void {
    this.host.memory.set(PINNED, tile?.index);
    const own = tile?.ops.filter((op) =>
      this.data.tiles.every((each) => each === tile || !each.ops.includes(op)),
    );
    if (own?.length) this.host.reveal(own.at(-1) as number);
    this.show();
  }

  private show(): void {
    const tile = this.hovered ?? this.selected ?? this.pinned;
    for (const drawn of this.sheet.querySelectorAll<SVGElement>("[data-tile]"))
      drawn.classList.toggle("hv-unroll-dim", tile !== undefined && drawn.dataset.tile !== `${tile.index}`);
    this.host.light(tile?.ops ?? []);
    fill(this.readout, ...(tile ? describe(tile, this.data) : invite(this.data)));
  }
}

function invite({ shape, tile, count }: UnrollData): Node[] {
  return [
    div("hv-unroll-facts", `${shape.join("×")} in tiles of ${tile.join("×")}: ${counted(count, "tile")}`),
    div("hv-unroll-ops", "Point at a tile to follow it. Click to keep following it."),
  ];
}

function describe(
  { index, coordinates, home, offset, slices, clones, inserts }: Tile,
  data: UnrollData,
): Node[] {
  const fact = (name: string, value: string) => html("span", {}, `${name} `, html("b", {}, value));
  const isWrong = `${offset}` !== `${home}`;
  const rule = `${listed(coordinates)} × ${listed(data.tile)}`;
  const ops = Object.entries({ slice: slices, clone: clones, insert: inserts })
    .filter(([, names]) => names.length)
    .map(([kind, names]) => `${kind} ${names.join(", ")}`);
  const parts = [
    fact("tile", `${index}`),
    fact("coordinates", listed(coordinates)),
    fact("offset", listed(offset)),
  ];
  const why = isWrong ? `should be ${rule} = ${listed(home)}` : `= ${rule}`;
  return [
    div("hv-unroll-facts", ...parts, html("span", { class: isWrong && "hv-unroll-alarm" }, why)),
    div("hv-unroll-ops", ops.join("  →  ")),
  ];
}

function faults({ coverage: { overlapping, missing, tilesOutside } }: UnrollData): HTMLElement {
  const said = [
    overlapping.elements && `Hatched: ${counted(overlapping.elements, "element")} in overlapping tiles.`,
    missing.elements && `Crossed: ${counted(missing.elements, "element")} in no tile.`,
    tilesOutside && `${counted(tilesOutside, "tile")} out of bounds.`,
  ];
  return div("hv-problem hv-unroll-verdict", said.filter(Boolean).join(" "));
}

function remarks({ pattern, shape, joins, remarks }: UnrollData): string[] {
  const { all, shown } = slabCount(shape);
  const fate = joins[0]?.isUsed ? "stays, for its other users" : "is now dead, and goes in a step of its own";
  return [
    ...(pattern === "cancel_fork_of_join" ? [`The join ${fate}.`] : []),
    ...(shown < all ? [`The first ${shown} of ${all.toLocaleString("en")} slabs are drawn.`] : []),
    ...remarks,
  ];
}
