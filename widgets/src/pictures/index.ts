import { draw as drawCase } from "./case";
import { draw as drawEinsum } from "./einsum";
import { draw as drawFft } from "./fft";
import { draw as drawLoop } from "./loop";
import { draw as drawMap } from "./map";
import type { DrawPicture } from "./picture";
import { draw as drawSort } from "./sort";
import { draw as drawUnroll } from "./unroll";

export const PICTURES: Record<string, DrawPicture<never>> = {
  case: drawCase,
  einsum: drawEinsum,
  fft: drawFft,
  loop: drawLoop,
  map: drawMap,
  sort: drawSort,
  unroll: drawUnroll,
};
