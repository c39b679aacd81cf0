// Standing permissions.

/** @import { Envelope, View } from "./types.js" */

import { call, now } from "./api.js";
import { agentLine, ruleList } from "./call.js";
import { button, h, time, toast } from "./dom.js";
import { liveList } from "./list.js";

/** @param {Envelope} envelope */
const isLive = (envelope) => envelope.revoked_at === null && envelope.expires > now();

/** @type {View} */
export const envelopes = {
  name: "Envelopes",
  title: "Envelopes",
  summary: "What agents may do without asking, and until when.",
  icon: "M3 5h18v14H3zM3 7l9 6 9-6",
  mount: (panel) =>
    liveList(panel, {
      async load() {
        /** @type {Envelope[]} */
        const all = (await call("GET", "/envelopes")).envelopes;
        return all.sort((a, b) => Number(isLive(b)) - Number(isLive(a)));
      },
      key: (envelope) => `${envelope.id} ${isLive(envelope)}`,
      render: card,
      layout: "cards",
      empty: ["No envelopes", "Approve and remember a call, or run remit grant."],
    }),
};

/** @param {Envelope} envelope */
function card(envelope) {
  const { id, revoked_at, revoked_by } = envelope;
  const live = isLive(envelope);
  const ended = revoked_at === null ? "expired" : "revoked";
  const end = [
    revoked_at === null ? "" : `by ${revoked_by} `,
    time(revoked_at ?? envelope.expires),
  ];
  const revoke = async () => {
    await call("DELETE", `/envelopes/${id}`);
    toast("Revoked the envelope.");
  };
  return h(
    "article",
    "card",
    h(
      "header",
      "",
      agentLine(envelope.agent, envelope.end_user),
      h("span", live ? "tag good" : "tag", live ? "live" : ended),
      h("span", "when", live ? "expires " : `${ended} `, ...end),
    ),
    ruleList(envelope.grant),
    h(
      "footer",
      "actions",
      live && button("Revoke", "danger", revoke),
      h("span", "hint", `Granted by ${envelope.granted_by} `, time(envelope.granted_at)),
      h("code", "id", id),
    ),
  );
}
