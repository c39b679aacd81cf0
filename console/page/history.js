// What was decided, and by whom.

/** @import { Request, View } from "./types.js" */

import { call } from "./api.js";
import { agentLine, callDetails } from "./call.js";
import { clip, h, time } from "./dom.js";
import { liveList } from "./list.js";

const TONES = { approved: "good", rejected: "bad", lapsed: "", pending: "" };

/** @type {View} */
export const history = {
  name: "History",
  title: "History",
  summary: "Every request that is closed, and who decided it.",
  icon: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3.5 2",
  mount: (panel) =>
    liveList(panel, {
      load: async (limit) => (await call("GET", `/history?limit=${limit}`)).requests,
      render: row,
      layout: "rows",
      empty: ["No history yet", "Decided requests are kept here."],
    }),
};

/** @param {Request} request */
function decider({ decided_by, envelope }) {
  if (decided_by !== null) return envelope ? `by ${decided_by}, remembered` : `by ${decided_by}`;
  return envelope ? `by envelope ${envelope}` : "nobody decided";
}

/** @param {Request} request */
function row(request) {
  const summary = h(
    "summary",
    "",
    h("span", `tag outcome ${TONES[request.state]}`, request.state),
    h("code", "tool", clip(request.tool, 120)),
    h("span", "hint gist", clip(Object.keys(request.footprint).join(", "), 120)),
    h("span", "when", decider(request), " · ", time(request.closed_at)),
  );
  const places = request.redeemed.map((channel) => (channel === "mcp" ? "on MCP" : "in the reply"));
  const use = places.length ? `Used ${places.join(" and ")}.` : "Not used.";
  const foot = [
    request.state === "approved" && h("span", "hint", use),
    h("code", "id", request.id),
  ];
  const open = () => {
    const agent = agentLine(request.agent, request.end_user);
    details.append(h("div", "stack", agent, ...callDetails(request), h("p", "actions", ...foot)));
  };
  const details = h("details", "", summary);
  details.addEventListener("toggle", open, { once: true });
  return details;
}
