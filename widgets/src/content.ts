// Fetches what a view state shows.

import type { AnswerCache } from "./cache";
import type { CodePane, Frame, Listing, MorphData, PictureData, Viewpoint } from "./messages";
import { hasMorph, type ViewState, viewpointOf } from "./view-state";

export interface Content {
  state: ViewState;
  /** The viewpoint that was asked for, with the input that the graphs show. */
  viewpoint: Viewpoint;
  frame: Frame;
  morph: MorphData | null;
  text: Listing | null;
  code: CodePane[] | null;
  /** The rewrite's own picture, or an Error that says why the kernel could not draw it. */
  picture: PictureData | Error | null;
}

export function changeCount({ kinds }: Frame): number {
  return kinds.reduce((sum, { count }) => sum + count, 0);
}

export async function contentOf(state: ViewState, cache: AnswerCache): Promise<Content> {
  const { step, mode } = state;
  let viewpoint = viewpointOf(state);
  let picture: Content["picture"] = null;
  const withoutValues = () => cache.get("frame", { viewpoint: { ...viewpoint, input: null } });
  if (state.change === "last") {
    const count = changeCount(await withoutValues());
    if (count > 1) viewpoint = { ...viewpoint, change: count - 1 };
  }
  if (mode === "picture" && (await withoutValues()).hasPicture) {
    picture = await cache.get("picture", { step, input: state.input }).catch((error: Error) => error);
    if (picture && !(picture instanceof Error))
      viewpoint = { ...viewpoint, input: viewpointOf(state, picture.input).input };
  }
  const frame = await cache.get("frame", { viewpoint });
  const { change, panes } = frame;
  const content = { state, viewpoint, frame, picture, morph: null, text: null, code: null };
  if (mode === "text")
    return { ...content, text: await cache.get("text", { step, change, ...state.textPlace }) };
  // An exported page has no graph of most changes.
  if (mode === "code" || !panes.length)
    return { ...content, code: await cache.get("code", { step, change }) };
  if (!hasMorph(mode)) return content;
  return { ...content, morph: await cache.get("morph", { viewpoint: { ...viewpoint, change } }) };
}
