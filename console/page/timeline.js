// The calls of one session, around the one that was raised.

/** @import { Call, Timeline } from "./types.js" */

import { outcome, shapes, toolName } from "./decision.js";
import { button, counted, h } from "./dom.js";

/** Calls on each side that show at first. */
const NEAR = 5;

/** @param {Timeline} session @param {Call} raised */
export function timeline({ calls, earlier, later }, { serial, record }) {
  if (calls.length === 0) return h("p", "hint", "Its records are no longer kept.");
  const place = calls.findIndex((call) => call.serial === serial);
  // The finding gives its own goal, so a session with no other need not.
  const hasOthers = calls.some((call) => call.record.goal && call.record.goal !== record.goal);
  let goal = hasOthers ? null : record.goal;
  const items = calls.map((call) => {
    const isNewGoal = !!call.record.goal && call.record.goal !== goal;
    goal = call.record.goal ?? goal;
    return entry(call, isNewGoal, call.serial === serial);
  });
  const [from, to] = [Math.max(0, place - NEAR), place + NEAR + 1];
  return h(
    "ol",
    { className: "timeline", ariaLabel: "Session timeline" },
    ...folded([earlier && beyond("began earlier"), ...items.slice(0, from)], from, "earlier call"),
    ...items.slice(from, to),
    ...folded([...items.slice(to), later && beyond("goes on")], items.length - to, "later call"),
  );
}

/** @param {string} how */
const beyond = (how) => h("li", "hint", `The session ${how}.`);

/** @param {(HTMLElement | false)[]} items @param {number} count @param {string} noun */
function folded(items, count, noun) {
  const hidden = items.filter((item) => item !== false);
  if (count <= 0) return hidden;
  const unfold = button(`Show ${counted(count, noun)}`, "link", () => {
    fold.replaceWith(...hidden);
    Object.assign(hidden[0], { tabIndex: -1 }).focus({ preventScroll: true });
  });
  const fold = h("li", "", unfold);
  return [fold];
}

/** @param {Call} call @param {boolean} isNewGoal @param {boolean} isRaised */
function entry({ record, signals }, isNewGoal, isRaised) {
  const at = new Date(record.time);
  const clock = at.toLocaleTimeString([], { hourCycle: "h23" });
  const does = Object.entries(shapes(record)).map(([shape, all]) => `${all.join(", ")} ${shape}`);
  return h(
    "li",
    { ariaCurrent: isRaised ? "step" : null },
    isNewGoal && h("p", "goal", h("b", "", "Goal "), h("q", "", record.goal)),
    h(
      "p",
      "step",
      h("code", "tool", toolName(record)),
      outcome(record),
      h("span", { className: "when", title: at.toLocaleString() }, clock),
    ),
    does.length > 0 && h("p", "hint", does.join(" · ")),
    !isRaised && signals.length > 0 && h("p", "", signals[0].text),
  );
}
