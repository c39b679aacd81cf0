// The dialog that turns an approval into an envelope.

/** @import { Request, Rules } from "./types.js" */

import { agentLine } from "./call.js";
import { button, dialog, form, h } from "./dom.js";

const ACTIONS = ["read", "write", "delete", "execute", "network-egress", "unknown"];
const MAX_PATTERNS = 64;
const DURATIONS = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28800, "7 days": 604800 };

/**
 * @param {Request} request
 * @param {(terms: {grant: Rules, seconds: number}) => Promise<void>} approve
 */
export function remember(request, approve) {
  const touched = Object.entries(request.footprint).slice(0, MAX_PATTERNS);
  const rules = touched.map(([resource, actions]) => rule(resource, actions));
  const list = h("div", "stack", ...rules.map(({ row }) => row));
  const add = button("Add a pattern", "link", () => {
    const added = rule("", []);
    rules.push(added);
    list.append(added.row);
    added.pattern.focus();
  });
  const options = Object.entries(DURATIONS).map(([name, seconds]) =>
    h("option", { value: `${seconds}`, selected: seconds === 3600 }, name),
  );
  const duration = h("select", "", ...options);

  const submit = async () => {
    /** @type {Rules} */
    const grant = Object.create(null);
    for (const { pattern, boxes } of rules.filter(({ pattern }) => pattern.value.trim())) {
      const actions = boxes.filter((box) => box.checked).map((box) => box.value);
      grant[pattern.value] = [...(grant[pattern.value] ?? []), ...actions];
    }
    await approve({ grant, seconds: Number(duration.value) });
    opened.close();
  };
  const opened = dialog(
    "Approve and remember",
    agentLine(request.agent, request.end_user),
    h("p", "hint", "This call passes, and so do this agent's later calls that stay within:"),
    form(
      "stack",
      submit,
      list,
      h("p", "", add),
      h("p", "hint", "In a path, * stays in one folder and ** goes below it."),
      h("label", "field", "Expires in", duration),
      request.needs_human &&
        h("p", "note", "A call stopped for this reason will still ask each time."),
      h("div", "actions", h("button", "primary", "Approve and grant")),
    ),
  );
}

/** @param {string} resource @param {string[]} actions */
function rule(resource, actions) {
  const warning = h("p", "note", "This has a wildcard, so it allows more than this one call.");
  const warn = () => {
    warning.hidden = !/[*?]/.test(pattern.value);
  };
  // An input would drop a command's line breaks.
  const pattern = h("textarea", { value: resource, rows: 1, ariaLabel: "Pattern", oninput: warn });
  Object.assign(pattern, { spellcheck: false, autocapitalize: "off" });
  warn();
  const boxes = ACTIONS.map((value) =>
    h("input", { type: "checkbox", value, checked: actions.includes(value) }),
  );
  const choices = h("div", "choices", ...boxes.map((box) => h("label", "", box, box.value)));
  return { row: h("fieldset", "stack", pattern, choices, warning), pattern, boxes };
}
