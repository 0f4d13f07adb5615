import type { DrawPicture } from "./picture";

export const draw: DrawPicture<object> = () => ({});
