// The parts of a decision that the queue, a finding and a timeline all show.

/** @import { Decision } from "./types.js" */

import { clip, h } from "./dom.js";

const OUTCOMES = {
  allow: ["allowed", ""],
  ask: ["asked", "medium"],
  deny: ["denied", "bad"],
  kill: ["killed", "bad"],
};

/** @param {Decision} record */
export const toolName = ({ tool }) => clip(tool ?? "(unreadable call)", 120);

/** What the filter did, or in observe mode would have done. @param {Decision} record */
export function outcome({ verb, enforced }) {
  const [done, tone] = OUTCOMES[verb];
  if (enforced || verb === "allow") return h("span", `tag ${tone}`, done);
  const title = "The filter was only observing, so the call passed";
  return h("span", { className: `tag observed ${tone}`, title }, `would ${verb}`);
}

/** @param {number} value */
export function severity(value) {
  const band = value >= 0.8 ? "high" : value >= 0.5 ? "medium" : "";
  const title = "Severity, from 0 to 1";
  return h("span", { className: `tag severity ${band}`, title }, value.toFixed(2));
}

/** What the call touches, in words that name no path or host. @param {Decision} record */
export function shapes({ touches = [], classes = [] }) {
  const untouched = classes.filter((name) => !touches.some((touch) => touch.class === name));
  const all = [...touches, ...untouched.map((name) => ({ class: name, shape: "" }))];
  /** @type {Map<string, Set<string>>} */
  const byShape = new Map();
  for (const touch of all) {
    const shape = touch.shape.replaceAll("_", " ");
    byShape.set(shape, (byShape.get(shape) ?? new Set()).add(touch.class ?? "unknown"));
  }
  return Object.fromEntries([...byShape].map(([shape, names]) => [shape, [...names]]));
}
