// One buffer twice: as the grid that its shape suggests, and as the single line that memory is.

import { type Child, clamp, div, fill, html } from "../dom";
import { type Buffer, brief, type Contents, whole } from "./fft-data";

const MAX_GHOSTS = 4;
const MAX_BANDS = 16;
const MAX_TICKS = 200;

interface Cell {
  element: HTMLElement;
  parts: HTMLElement[];
  /** Its place in the buffer's `values`. */
  place: number;
}

const span = (className: string, ...children: Child[]) => html("span", { class: className }, ...children);
const code = (text: string) => html("code", {}, text);
const at = (list: number[], axis: number) => list[axis] as number;

export class BufferDiagram {
  readonly element: HTMLElement;
  private readonly cells = new Map<number, Cell>();
  private readonly hops: HTMLElement[];
  private readonly inputs: HTMLInputElement[];
  private readonly marker = div("hv-fft-marker");
  private readonly sum = span("hv-fft-sum");
  private readonly value = span("hv-fft-value");
  private readonly state = span("hv-fft-state");
  private readonly size: number;
  private index: number[];
  private contents: Contents = "final";

  constructor(
    role: string,
    private readonly buffer: Buffer,
  ) {
    const { shape, strides, width } = buffer;
    this.size = at(shape, 0) * at(strides, 0);
    this.index = buffer.indices.map((drawn, axis) => at(drawn, Math.min(axis + 1, drawn.length - 1)));
    this.hops = shape.map((_, axis) => div(`hv-fft-hop hv-fft-axis${axis}`));
    this.inputs = shape.map((_, axis) => this.indexInput(role, axis));
    const listed = (unit: number) =>
      strides.flatMap((stride, axis) => [axis > 0 && ", ", span(`hv-fft-axis${axis}`, `${stride * unit}`)]);
    const heading = div(
      "hv-fft-heading",
      html("b", {}, role),
      code(`${buffer.name}: ${buffer.type}`),
      this.state,
      span("hv-fft-strides", "strides [", ...listed(1), "] elements = [", ...listed(width), "] bytes"),
    );
    const terms = this.inputs.flatMap((input, axis) => [
      axis > 0 && " + ",
      span(`hv-fft-axis${axis}`, input, ` × ${strides[axis]}`),
    ]);
    const formula = div("hv-fft-formula", span("", "offset ", ...terms), this.sum, this.value);
    this.element = div("hv-fft-buffer", heading, this.grid(), div("hv-fft-readout", this.tape(), formula));
    this.element.dataset.role = role.toLowerCase();
    this.element.style.setProperty("--hv-fft-digits", `${Math.max(`${this.size - 1}`.length, 2)}`);
    this.show("final");
  }

  show(contents: Contents): void {
    const values = this.buffer.values[contents];
    const peak = Math.max(...(values ?? []).flat().map((part) => Math.abs(part ?? 0)));
    for (const { parts, place } of this.cells.values()) {
      for (const [which, part] of parts.entries()) {
        const share = (values?.[place]?.[which] ?? 0) / (peak || 1);
        part.style.setProperty("--hv-fft-strength", `${Math.round(Math.abs(share) * 38)}%`);
        part.classList.toggle("hv-fft-negative", share < 0);
      }
    }
    this.element.dataset.contents = this.contents = contents;
    fill(this.state, { unwritten: "not written yet", unscaled: "not scaled yet", final: "" }[contents]);
    this.point(this.index);
  }

  private offsetOf(index: number[]): number {
    return index.reduce((sum, each, axis) => sum + each * at(this.buffer.strides, axis), 0);
  }

  private point(index: number[]): void {
    const { strides, width, isComplex, values } = this.buffer;
    this.cells.get(this.offsetOf(this.index))?.element.classList.remove("hv-fft-pointed");
    this.index = index;
    let offset = 0;
    for (const [axis, hop] of this.hops.entries()) {
      const [input, length] = [this.inputs[axis] as HTMLInputElement, at(index, axis) * at(strides, axis)];
      if (input !== document.activeElement) input.valueAsNumber = at(index, axis);
      this.place(hop, offset, length);
      hop.hidden = !length;
      fill(hop, length / this.size > 0.06 && span("", `+${length}`));
      offset += length;
    }
    this.place(this.marker, offset, 1);
    const cell = this.cells.get(offset);
    cell?.element.classList.add("hv-fft-pointed");
    const byte = offset * width;
    const where = isComplex ? `re at byte ${byte}, im at ${byte + width / 2}` : `at byte ${byte}`;
    fill(this.sum, "= ", html("b", {}, `${offset}`), `, ${where}`);
    const parts = cell && values[this.contents]?.[cell.place];
    fill(this.value, parts && `holds ${numberText(parts)}`);
  }

  private place(element: HTMLElement, offset: number, length: number): void {
    element.style.left = `${(100 * offset) / this.size}%`;
    element.style.width = `${(100 * length) / this.size}%`;
  }

  /** These reach the elements that are not drawn, and work without a mouse. */
  private indexInput(role: string, axis: number): HTMLInputElement {
    const max = at(this.buffer.shape, axis) - 1;
    const label = `${role}: ${axis ? `index in dimension ${axis}` : "batch"}`;
    const input = html("input", { type: "number", min: 0, max, title: label, "aria-label": label });
    input.style.width = `calc(${`${max}`.length}ch + 1.9em)`;
    input.addEventListener("input", () => {
      const typed = clamp(Math.floor(input.valueAsNumber) || 0, 0, max);
      if (input.value) input.valueAsNumber = typed;
      this.point(this.index.map((each, other) => (other === axis ? typed : each)));
    });
    input.addEventListener("blur", () => this.point(this.index));
    return input;
  }

  private grid(): HTMLElement {
    const batches = this.along([], (index) =>
      div("hv-fft-batch", span("hv-fft-label hv-fft-axis0", `batch ${index[0]}`), this.block(index)),
    );
    return div("hv-fft-batches", ...batches);
  }

  private block(outer: number[]): HTMLElement {
    const { shape, halfOf } = this.buffer;
    const depth = shape.length - outer.length;
    if (!depth) return this.cell(outer);
    const inside = this.along(outer, (index) => this.block(index));
    if (depth > 1) return div(depth === 2 ? "hv-fft-plane" : "hv-fft-planes", ...inside);
    const missing = halfOf === null ? 0 : halfOf - at(shape, outer.length);
    const ghosts = Array.from({ length: Math.min(missing, MAX_GHOSTS) }, (_, place) =>
      span("hv-fft-ghost", missing > MAX_GHOSTS && place === MAX_GHOSTS - 2 && "…"),
    );
    return div("hv-fft-line", ...inside, ...ghosts);
  }

  /** An item for each drawn index of the next axis, and a gap where some are left out. */
  private along(outer: number[], item: (index: number[]) => HTMLElement): Child[] {
    const drawn = this.buffer.indices[outer.length] as number[];
    return drawn.flatMap((index, place) => {
      const skipped = place ? index - at(drawn, place - 1) - 1 : 0;
      const gap = html("span", { class: "hv-fft-skip", title: `${whole(skipped)} more` }, "…");
      return [skipped > 0 && gap, item([...outer, index])];
    });
  }

  private cell(index: number[]): HTMLElement {
    const offset = this.offsetOf(index);
    const parts = [span("", `${offset}`), ...(this.buffer.isComplex ? [span("hv-fft-im", "im")] : [])];
    const element = html("div", { class: "hv-fft-cell", "data-index": index.join() }, ...parts);
    element.addEventListener("pointerenter", () => {
      for (const [axis, input] of this.inputs.entries()) input.valueAsNumber = at(index, axis);
      this.point(index);
    });
    this.cells.set(offset, { element, parts, place: this.cells.size });
    return element;
  }

  private tape(): HTMLElement {
    const batches = at(this.buffer.shape, 0);
    const bands = Array.from({ length: batches <= MAX_BANDS ? batches : 1 }, () => div("hv-fft-band"));
    const strip = div("hv-fft-strip", ...bands, ...this.hops, this.marker);
    strip.style.setProperty("--hv-fft-ticks", `${this.size <= MAX_TICKS ? this.size : 1}`);
    const bytes = `${whole(this.size * this.buffer.width)} bytes`;
    return div("hv-fft-tape", span("", "in memory"), strip, span("", bytes));
  }
}

function numberText([real = null, imaginary]: (number | null)[]): string {
  if (imaginary === undefined) return brief(real, 4);
  if (real === null || imaginary === null) return brief(null);
  return `${brief(real, 4)} ${imaginary < 0 ? "−" : "+"} ${brief(Math.abs(imaginary), 4)}i`;
}

export function memoryKey(buffers: Buffer[]): HTMLElement {
  const half = buffers.find((buffer) => buffer.halfOf !== null);
  const stored = half?.shape.at(-1);
  const isCut = buffers.some(({ shape, indices }) =>
    indices.some((drawn, axis) => drawn.length < at(shape, axis)),
  );
  return div(
    "hv-fft-key",
    span(
      "",
      "Point at an element. Its number is its offset. In memory, each real part is followed by its im.",
    ),
    buffers[0]?.values.final &&
      span("", span("hv-fft-swatch", "+"), span("hv-fft-swatch hv-fft-negative", "−"), " value"),
    half &&
      half.halfOf !== stored &&
      span(
        "",
        span("hv-fft-ghost"),
        ` not stored: ⌊${half.halfOf}/2⌋ + 1 = ${stored} columns are enough, as the rest mirror them`,
      ),
    isCut && span("", "… left out of the drawing only"),
  );
}
