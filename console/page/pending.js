// The calls that wait for a human.

/** @import { Request, View } from "./types.js" */

import { call } from "./api.js";
import { agentLine, callDetails } from "./call.js";
import { button, clip, h, time, toast } from "./dom.js";
import { liveList } from "./list.js";
import { remember } from "./remember.js";

/** @type {View} */
export const pending = {
  name: "Pending",
  title: "Waiting for approval",
  summary: "Each of these calls is stopped at the proxy until someone decides.",
  icon: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  mount(panel) {
    /** @type {() => Promise<void>} */
    const refresh = liveList(panel, {
      load: async (limit) => (await call("GET", `/requests?limit=${limit}`)).requests,
      key: (/** @type {Request} */ request) => `${request.id} ${request.round}`,
      render: (request) => card(request, () => refresh()),
      layout: "cards",
      empty: [
        "Nothing is waiting",
        "A call that needs a human appears here as soon as it is made.",
      ],
    });
    return refresh;
  },
};

/** @param {Request} request @param {() => Promise<void>} refresh */
function card(request, refresh) {
  const tool = clip(request.tool, 120);
  /** @param {string} verb @param {string} done @param {object} [terms] */
  const decide = async (verb, done, terms) => {
    const decision = { round: request.round, remember: terms };
    await call("POST", `/requests/${request.id}/${verb}`, decision);
    toast(`${done} ${tool}.`);
    await refresh();
  };
  const head = h(
    "header",
    "",
    h("h2", "tool", tool),
    request.risk && h("span", `tag ${request.risk}`, `${request.risk} risk`),
    request.round > 1 && h("span", "tag", "asked before"),
    h(
      "span",
      "when",
      request.channel === "mcp" ? "MCP" : request.via,
      " · ",
      time(request.asked_at),
    ),
  );
  const actions = h(
    "footer",
    "actions",
    !request.needs_envelope &&
      button("Approve once", "primary", () => decide("approve", "Approved")),
    button("Approve and remember", request.needs_envelope ? "primary" : "", () =>
      remember(request, (terms) => decide("approve", "Approved and remembered", terms)),
    ),
    button("Reject", "danger", () => decide("reject", "Rejected")),
    h("code", { className: "id", title: "The request's id" }, request.id),
  );
  return h(
    "article",
    "card",
    head,
    agentLine(request.agent, request.end_user),
    ...callDetails(request),
    request.needs_envelope && h("p", "note", "Policy lets this call pass only under an envelope."),
    actions,
  );
}
