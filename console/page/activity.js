// Decisions over time, and how their records are arriving.

/** @import { TriageStatus, View } from "./types.js" */

import { call } from "./api.js";
import { chart } from "./chart.js";
import { counted, fact, fill, h } from "./dom.js";
import { chosen, menu, query, VERBS } from "./filters.js";
import { agentNames, command, withTriage } from "./triage.js";

const SPANS = { hour: "Last hour", month: "Last month" };

/** @type {View} */
export const activity = {
  name: "Activity",
  title: "Activity",
  summary: "What the filter decided, across every proxy that reports here.",
  icon: "M4 4v16h17M9 16v-5M13.5 16V7M18 16v-3",
  mount(panel, _, frame) {
    const { refresh } = frame;
    const agent = menu("agent", "Agent", "Any agent", refresh);
    const span = menu("span", "Time", "Last day", refresh, Object.entries(SPANS));
    const verb = menu("verb", "Verb", "Any verb", refresh, VERBS);
    const charts = {
      verb: chart("Decisions by verb", { known: ["allow", "ask", "deny", "kill"] }),
      agent: chart("Decisions by agent", { control: verb.element }),
      reason: chart("Decisions by reason"),
    };
    const ingest = h("section", { className: "card", ariaLabel: "Ingest" });
    const bar = h("search", "filters", span.element, agent.element);
    const cards = Object.values(charts).map(({ element }) => element);

    return withTriage(panel, frame, h("div", "cards", ingest, bar, ...cards), async (status) => {
      const names = agentNames(status.agents);
      agent.offer(names);
      const fresh = h("div", "stack", ...intake(status));
      if (fresh.textContent !== ingest.textContent) fill(ingest, fresh);
      const drawn = Object.entries(charts).map(async ([by, { draw }]) => {
        const filters = query(by === "agent" ? ["agent", "verb"] : ["agent"]);
        const path = `/triage/chart?by=${by}&span=${encodeURIComponent(chosen("span") || "day")}`;
        draw(await call("GET", `${path}&${filters}`), by === "agent" ? names : new Map());
      });
      await Promise.all(drawn);
    });
  },
};

/** @param {TriageStatus} status */
function intake(status) {
  const figures = {
    [`Kept (${counted(status.keep_days, "day")})`]: status.records,
    "To analyse": status.waiting,
    "Open findings": status.open,
    Marks: status.marks,
    "Sent twice": status.repeated,
    "Too old": status.expired,
    Malformed: status.malformed,
  };
  const tiles = Object.entries(figures).map(([name, n]) => fact(name, n.toLocaleString("en")));
  return [
    h("dl", "figures", ...tiles),
    status.last_fault && h("p", "note", `The latest fault: ${status.last_fault}`),
    licensing(status.licence),
  ];
}

/** @param {TriageStatus["licence"]} licence */
function licensing(licence) {
  if (!licence) {
    const how = [command("remit serve --encoder"), " with ", command("records.goal"), " on."];
    return h("p", "hint", "The licensing score is off. To add it, run ", ...how);
  }
  const { encoder, fault } = licence;
  if (!fault) return h("p", "hint", `The licensing score is on, with ${encoder}.`);
  return h("p", "note", `The licensing score is not working, so other signals rank: ${fault}`);
}
