// What the tabs of triage share: its status, and what they show while it is off or has no records.

/** @import { Frame, KnownAgent, TriageStatus } from "./types.js" */

import { call, Refusal } from "./api.js";
import { clip, describe, emptyState, fill, h } from "./dom.js";

/** Plain allows make no finding, so no event tells of them. */
const POLL_MS = 10_000;
const UNAVAILABLE = 503;
const UNIDENTIFIED = "0".repeat(16);
const NAME_CHARACTERS = 80;

/**
 * Shows `content` once triage has something, and until then what to do.
 * @param {HTMLElement} panel
 * @param {Frame} frame
 * @param {HTMLElement} content
 * @param {(status: TriageStatus) => Promise<unknown>} update
 * @returns {() => Promise<void>} What brings it up to date.
 */
export function withTriage(panel, { refresh, closed }, content, update) {
  const poll = setInterval(refresh, POLL_MS);
  closed.addEventListener("abort", () => clearInterval(poll));
  const advice = h("div", { hidden: true });
  content.hidden = true;
  panel.append(advice, content);

  /** @param {HTMLElement | null} instead */
  const show = (instead) => {
    if (advice.textContent !== instead?.textContent) fill(advice, instead);
    advice.hidden = !instead;
    content.hidden = !!instead;
  };
  return async () => {
    try {
      /** @type {TriageStatus} */
      const status = await call("GET", "/triage");
      const { records, marks, malformed, expired } = status;
      if (records + marks + malformed + expired === 0) return show(noRecords());
      await update(status);
      show(null);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === UNAVAILABLE)) throw error;
      show(notRunning(error));
    }
  };
}

/** @param {string} text */
export const command = (text) => h("code", "command", text);

const noRecords = () =>
  emptyState(
    "No decisions have arrived",
    "A proxy from ",
    command("remit run"),
    " or ",
    command("remit render"),
    " sends them here when its config names this console. To load a log, use ",
    command("remit ingest FILE"),
    ".",
  );

/** @param {Refusal} refusal */
const notRunning = (refusal) =>
  emptyState(
    "Triage is not running",
    `${describe(refusal)} Calls are still checked, held and approved.`,
  );

/** A workload's namespace and account, or another agent's type. @param {KnownAgent} agent */
export function shortName({ type, subject }) {
  const workload = subject.match(/^spiffe:\/\/[^/]*\/ns\/([^/]+)\/sa\/([^/]+)$/);
  const name = workload ? `${workload[1]}/${workload[2]}` : type === "workload" ? subject : type;
  return clip(name, NAME_CHARACTERS);
}

/** Names by id: short ones, but for agents that would share one. @param {KnownAgent[]} agents */
export function agentNames(agents) {
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const name of agents.map(shortName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const named = agents.map((agent) => {
    const name = shortName(agent);
    const whole = `${name} ${clip(agent.subject, NAME_CHARACTERS)}`;
    return /** @type {const} */ ([agent.id, uses.get(name) === 1 ? name : whole]);
  });
  named.sort((one, other) => one[1].localeCompare(other[1]));
  return new Map([...named, [UNIDENTIFIED, "unknown agent"]]);
}
