import type { Hit } from "./messages";

/** The hits that hold every word of the query, whole words first. hlo_viz/views/search.py does the same. */
export function matching(hits: Hit[], query: string): Hit[] {
  const wanted = query.toLowerCase().split(/\s+/).filter(Boolean);
  const isWhole = ({ words }: Hit) => Number(wanted.every((word) => words.includes(` ${word} `)));
  return hits
    .filter(({ words }) => wanted.every((word) => words.includes(word)))
    .sort((a, b) => isWhole(b) - isWhole(a));
}
