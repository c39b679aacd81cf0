// Who changed what.

/** @import { AuditEntry, View } from "./types.js" */

import { call } from "./api.js";
import { h, time } from "./dom.js";
import { liveList } from "./list.js";

/** @type {View} */
export const audit = {
  name: "Audit",
  title: "Audit log",
  summary: "Logins, decisions, and changes to envelopes, accounts and thresholds.",
  icon: "M9 6h12M9 12h12M9 18h12M4 6h.5M4 12h.5M4 18h.5",
  adminOnly: true,
  mount: (panel) =>
    liveList(panel, {
      load: async (limit) => (await call("GET", `/audit?limit=${limit}`)).entries,
      render: row,
      layout: "rows",
      empty: ["Nothing yet", "Changes are recorded here."],
    }),
};

/** @param {AuditEntry} entry */
function row({ at, actor, action, detail }) {
  const when = h("span", "when", `by ${actor} · `, time(at));
  const summary = h("summary", "", h("code", "tool", action), when);
  return h("details", "", summary, h("div", "", h("pre", "call", JSON.stringify(detail, null, 2))));
}
