// Asks `hlo-viz view`, whose end is hlo_viz/widgets/http.py.

import type { Link } from "./link";
import { bytesOf, localTraits } from "./page";

const STOPPED = "hlo-viz view has stopped. Run it again, and open the address that it prints.";

export function linkToServer(served: string): Link {
  const link = localTraits(JSON.parse(served));
  // A kernel answers in the order of asking, and the stepper counts on that.
  let last: Promise<unknown> = Promise.resolve();
  return {
    ...link,
    isLive: true,
    async ask(kind, args) {
      const traits = { step: link.get("step"), mode: link.get("mode"), _shown: link.get("_shown") };
      const body = JSON.stringify({ kind, args, traits });
      const reply = last
        .then(() => fetch(location.pathname, { method: "POST", body }))
        .then((response) => response.json())
        .catch(() => ({ error: STOPPED }));
      last = reply;
      const { answer, error } = await reply;
      if (error !== undefined) throw new Error(error);
      if (typeof answer?.content === "string") answer.content = new DataView(bytesOf(answer.content).buffer);
      return answer;
    },
  };
}
