import { clamp } from "../dom";
import { CHARACTER, mix, ramp } from "./sketch";

/** Between two times, some numbers of a pose ease to new values. */
export type Change<Pose> = [from: number, to: number, target: Partial<Pose>];

/** The pose at any time. It keeps no state, so it can be scrubbed and played backwards. */
export function tween<Pose extends { [Key in keyof Pose]: number }>(
  start: Pose,
  changes: Change<Pose>[],
): (time: number) => Pose {
  return (time) => {
    const pose = { ...start };
    for (const [from, to, target] of changes) {
      const share = ramp(time, from, to);
      for (const key of Object.keys(target) as (keyof Pose)[]) {
        const end = target[key] as number;
        pose[key] = (share === 1 ? end : mix(pose[key], end, share)) as Pose[keyof Pose];
      }
    }
    return pose;
  };
}

/** The size at which a line of monospaced text fits `width`, and the text, cut short if it must be. */
export function fitted(text: string, width: number, largest: number, smallest = 9): [string, number] {
  const size = clamp(width / (CHARACTER * text.length), Math.min(smallest, largest), largest);
  const room = Math.floor(width / (CHARACTER * size) + 0.01);
  return [text.length > room ? `${text.slice(0, Math.max(room - 1, 0))}…` : text, size];
}
