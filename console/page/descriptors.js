// The descriptors in the config file.

/** @import { Descriptor, View } from "./types.js" */

import { call, now } from "./api.js";
import { agentLine } from "./call.js";
import { h, sentence, time } from "./dom.js";
import { liveList } from "./list.js";
import { thresholds } from "./thresholds.js";

const SOON = 7 * 86400;
const HARMLESS = ["superseded", "not_begun", "revoked"];

/** @type {View} */
export const descriptors = {
  name: "Descriptors",
  title: "Descriptors",
  summary: "What each agent is for, as signed in the config file on disk.",
  icon: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 14.5l2 2 4-4",
  mount(panel, account) {
    const refreshList = liveList(panel, {
      load: async () => (await call("GET", "/intent-descriptors")).descriptors,
      render: card,
      layout: "cards",
      empty: ["No descriptors", "Sign one with remit issue."],
    });
    const refreshThresholds = thresholds(panel, account);
    return () => refreshList().then(refreshThresholds);
  },
};

/** @param {Descriptor} descriptor */
function card({ status, reason, jti, identity, exp, binds, claims }) {
  const tone = binds ? "good" : HARMLESS.includes(status) ? "" : "bad";
  return h(
    "article",
    "card",
    h(
      "header",
      "",
      h("h2", "", claims?.purpose ?? "Unverified descriptor"),
      h("span", `tag ${tone}`, status.replace("_", " ")),
      binds && exp !== null && exp < now() + SOON && h("span", "tag medium", "expires soon"),
      exp !== null && h("span", "when", exp > now() ? "expires " : "expired ", time(exp)),
    ),
    identity && agentLine(identity, null),
    !binds && h("p", "hint", `${sentence(reason)}.`),
    h(
      "footer",
      "actions",
      claims && h("span", "tag", claims.access_mode.replace("_", " ")),
      claims?.dynamic && h("span", "tag", "dynamic"),
      h("code", "id", jti),
    ),
  );
}
