// The ranked rows. They keep their places while someone reads them, and change only in content.

/** @import { Finding, Said } from "./types.js" */

import { outcome, severity, toolName } from "./decision.js";
import { clip, counted, fill, h, time } from "./dom.js";
import { chosen, linkTo } from "./filters.js";
import { shortName } from "./triage.js";

/** Signals that the row's tag gives already. */
const VERBS = ["noted", "ask", "deny", "kill"];

/** @param {(id: string) => void} onOpen @param {Map<string, string>} titles Of signals, by kind. */
export function queue(onOpen, titles) {
  const element = h("ol", { className: "rows queue", ariaLabel: "Findings, gravest first" });
  /** @type {Map<string, {item: HTMLElement, link: HTMLAnchorElement, drawn: string}>} */
  let rows = new Map();

  /** @param {string} id */
  function newRow(id) {
    const link = h("a", {});
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      onOpen(id);
    };
    return { item: h("li", "", link), link, drawn: "" };
  }

  /** Draws a finding's row again, if it has one. @param {Finding} finding */
  function update(finding) {
    const row = rows.get(finding.id);
    const text = JSON.stringify(finding);
    if (!row || row.drawn === text) return;
    row.drawn = text;
    row.link.classList.toggle("marked", finding.mark !== null);
    fill(row.link, ...summary(finding, titles));
  }

  /** @param {Finding[]} findings */
  function arrange(findings) {
    const focused = document.activeElement;
    rows = new Map(findings.map(({ id }) => [id, rows.get(id) ?? newRow(id)]));
    findings.forEach(update);
    if (!isInOrder()) element.replaceChildren(...[...rows.values()].map(({ item }) => item));
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
    showChosen();
  }

  const isInOrder = () =>
    rows.size === element.children.length &&
    [...rows.values()].every(({ item }, place) => element.children[place] === item);

  function showChosen() {
    const open = chosen("id");
    for (const [id, { link }] of rows) {
      link.href = linkTo({ id });
      link.ariaCurrent = id === open ? "true" : null;
    }
  }

  return {
    element,
    update,
    arrange,
    showChosen,
    ids: () => [...rows.keys()],
    focus: (/** @type {string} */ id) => rows.get(id)?.link.focus(),
    isInUse: () => element.matches(":hover, :focus-within") || scrollY > 0,
  };
}

/** A few words for each signal that counts against a call.
 * @param {Said[]} signals @param {Map<string, string>} titles */
function grounds(signals, titles) {
  const against = signals.filter(({ kind, weight }) => weight >= 0 && !VERBS.includes(kind));
  if (against.length === 0) return signals.map(({ text }) => text);
  // A fleet's title would leave out its size.
  return against.map(({ kind, text }) =>
    kind === "fleet" ? text.replace(/\.$/, "") : (titles.get(kind) ?? text),
  );
}

/** @param {Finding} finding @param {Map<string, string>} titles */
function summary({ severity: value, count, last, agents, call, mark, draft }, titles) {
  const { record, signals } = call;
  const programs = record.programs?.length ? ` ${record.programs.join(", ")}` : "";
  const goal = record.goal && h("q", "", clip(record.goal, 200));
  const others = agents.length > 1 ? ` and ${agents.length - 1} more` : "";
  const who = (record.identity ? shortName(record.identity) : "unknown agent") + others;
  const verdict = mark
    ? h("span", "tag good", `marked ${mark.verdict}`)
    : draft && h("span", { className: "tag draft" }, `model: ${draft.verdict}`);
  const head = [
    h("code", "tool", toolName(record), h("span", "hint", programs)),
    outcome(record),
    h("span", "hint gist", h("bdi", "", who), goal),
    h("span", "when", count > 1 && `${counted(count, "call")} · `, time(last / 1000)),
  ];
  const [strongest, ...rest] = grounds(signals, titles);
  const words = [strongest, ...rest.map((text) => h("span", "hint", ` · ${text}`))];
  return [
    severity(value),
    h("span", "line", ...head),
    h("span", "line", h("span", "gist", ...words), verdict),
  ];
}
