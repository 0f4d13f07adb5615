// Fetches what a view state shows.

import type { AnswerCache } from "./cache";
import type { CodePane, Frame, Listing, MorphData, PictureData, Viewpoint } from "./messages";
import { hasMorph, type ViewState, viewpointOf } from "./view-state";

export interface Content {
  state: ViewState;
  /** As it was asked for, with the input that the graphs show. */
  viewpoint: Viewpoint;
  frame: Frame;
  morph: MorphData | null;
  text: Listing | null;
  code: CodePane[] | null;
  /** An Error says why the kernel could not draw it. */
  picture: PictureData | Error | null;
}

export function changeCount({ kinds }: Frame): number {
  return kinds.reduce((sum, { count }) => sum + count, 0);
}

export async function contentOf(state: ViewState, cache: AnswerCache): Promise<Content> {
  const { step, mode, input } = state;
  let viewpoint = viewpointOf(state);
  let picture: Content["picture"] = null;
  if (state.change === "last") {
    const count = changeCount(await cache.get("frame", { viewpoint }));
    if (count > 1) viewpoint = { ...viewpoint, change: count - 1 };
  }
  if (
    mode === "picture" &&
    (await cache.get("frame", { viewpoint: { ...viewpoint, input: null } })).hasPicture
  ) {
    picture = await cache.get("picture", { step, input }).catch((error: Error) => error);
    if (picture && !(picture instanceof Error))
      viewpoint = { ...viewpoint, input: viewpointOf(state, picture.input).input };
  }
  const { change } = viewpoint;
  const [frame, morph, text, code] = await Promise.all([
    cache.get("frame", { viewpoint }),
    hasMorph(mode) ? cache.get("morph", { viewpoint }) : null,
    mode === "text" ? cache.get("text", { step, change, ...state.textPlace }) : null,
    mode === "code" ? cache.get("code", { step, change }) : null,
  ]);
  return { state, viewpoint, frame, morph, text, code, picture };
}
