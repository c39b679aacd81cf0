// The drift thresholds. The console says whether a change loosens them.

/** @import { Account, Thresholds } from "./types.js" */

import { call, Refusal } from "./api.js";
import { fill, form, h, sentence, toast } from "./dom.js";

const VERBS = /** @type {const} */ (["ask", "deny", "kill"]);

/** @param {HTMLElement} panel @param {Account} account @returns {() => Promise<void>} */
export function thresholds(panel, account) {
  const disabled = account.role !== "admin";
  const score = { type: "number", min: "0", max: "1", step: "any", placeholder: "off", disabled };
  const fields = VERBS.map((verb) => ({ verb, input: h("input", score) }));
  const token = h("input", { type: "password", autocomplete: "off" });
  const stepUp = h("label", { className: "field", hidden: true }, "Admin token", token);
  const hint = h("p", "hint");

  const save = async () => {
    const wanted = fields.map(({ verb, input }) => [
      verb,
      input.value ? Number(input.value) : null,
    ]);
    try {
      await call("PUT", "/thresholds", Object.fromEntries(wanted), token.value.trim());
    } catch (error) {
      if (error instanceof Refusal && error.status === 403) stepUp.hidden = false;
      token.focus();
      throw error;
    } finally {
      token.value = "";
    }
    stepUp.hidden = true;
    toast("Saved. It applies once the proxy has loaded the config.");
  };
  const labels = fields.map(({ verb, input }) =>
    h("label", "field", `${sentence(verb)} from`, input),
  );
  const editor = form(
    "card",
    save,
    h("h2", "", "Drift thresholds"),
    hint,
    h("div", "scores", ...labels, !disabled && h("button", "", "Save")),
    stepUp,
  );
  editor.hidden = true;
  panel.append(editor);

  let shown = "";
  return async () => {
    /** @type {{thresholds: Thresholds, bar: number}} */
    const { thresholds, bar } = await call("GET", "/thresholds");
    if (JSON.stringify(thresholds) === shown) return;
    shown = JSON.stringify(thresholds);
    for (const { verb, input } of fields) input.value = `${thresholds[verb] ?? ""}`;
    fill(
      hint,
      `A score of ${bar} or more that crosses none is denied. Loosening takes the admin token.`,
    );
    editor.hidden = false;
  };
}
