// The review queue: its filters, the open finding, and the keys.

/** @import { Finding, Frame, View } from "./types.js" */

import { call } from "./api.js";
import { button, counted, emptyState, fill, h } from "./dom.js";
import { chosen, linkTo, menu, query, VERBS } from "./filters.js";
import { findingPane } from "./finding.js";
import { PAGE } from "./list.js";
import { queue } from "./queue.js";
import { agentNames, withTriage } from "./triage.js";

const STATES = { right: "Marked right", wrong: "Marked wrong", all: "Open or marked" };
const HOURS = { 1: "Last hour", 24: "Last day", 168: "Last week" };

/** @type {View} */
export const findings = {
  name: "Findings",
  title: "Findings",
  summary: "The calls that most deserve a look, gravest first. A mark changes no verdict.",
  icon: "M5 21V4M5 4h13l-2.5 4.5L18 13H5",
  mount: (panel, _, frame) => mount(panel, frame),
};

/** @param {HTMLElement} panel @param {Frame} frame */
function mount(panel, frame) {
  let page = 0;
  /** Whether the reviewer asked for the next listing, which may then move rows. */
  let isAsked = true;
  const rerank = (to = page) => {
    [page, isAsked] = [to, true];
    return frame.refresh();
  };
  const restart = () => rerank(0);

  const agent = menu("agent", "Agent", "Any agent", restart);
  const reason = menu("reason", "Reason", "Any reason", restart);
  const signal = menu("signal", "Signal", "Any signal", restart);
  const menus = [
    menu("state", "State", "Open", restart, Object.entries(STATES)),
    agent,
    menu("verb", "Verb", "Any verb", restart, VERBS),
    reason,
    signal,
    menu("hours", "Time", "Any time", restart, Object.entries(HOURS)),
  ];
  const filters = () => query(menus.map(({ name }) => name));

  /** @type {Map<string, string>} */
  const titles = new Map();
  const rows = queue(open, titles);
  let names = agentNames([]);
  const pane = findingPane({
    onChange: rows.update,
    open,
    step,
    nameOf: (id) => names.get(id) ?? id,
  });
  const tally = h("span", "gist");
  const moved = button("Show the new ranking", "link", rerank);
  const nothing = h("div", "");
  const turn = (/** @type {number} */ by) => rerank(page + by).then(() => scrollTo(0, 0));
  const [back, on] = [
    button("Previous page", "", () => turn(-1)),
    button("Next page", "", () => turn(1)),
  ];
  const listing = h("div", "listing", rows.element, nothing, h("div", "actions", back, on));
  const bar = h("search", "filters", ...menus.map(({ element }) => element));
  const above = h("p", "tally hint", tally, moved, keyHelp());
  const content = h("div", "review", bar, above, listing, pane.element);

  /** Opens a finding, or with "" closes the open one. @param {string} id */
  function open(id) {
    const before = chosen("id");
    // Back then closes the finding, however many were read.
    history[before ? "replaceState" : "pushState"](null, "", linkTo({ id }));
    rows.showChosen();
    pane.show(id);
    rows.focus(id || before);
    if (!id || rows.element.checkVisibility()) return;
    pane.element.focus();
    scrollTo(0, 0);
  }

  /** @param {number} by */
  function step(by) {
    const ids = rows.ids();
    const next = ids[Math.max(0, ids.indexOf(chosen("id")) + by)];
    if (next) open(next);
  }

  async function list() {
    const address = () => `/findings?limit=${PAGE}&offset=${page * PAGE}&${filters()}`;
    const asked = address();
    /** @type {{findings: Finding[], more: boolean}} */
    const { findings, more } = await call("GET", asked);
    if (asked !== address()) return;
    const isHeld = !isAsked && rows.ids().length > 0 && (rows.isInUse() || chosen("id") !== "");
    isAsked = false;
    if (isHeld) findings.forEach(rows.update);
    else rows.arrange(findings);
    moved.hidden = `${rows.ids()}` === `${findings.map(({ id }) => id)}`;
    fill(nothing, rows.ids().length === 0 && whyEmpty(page > 0 || filters().size > 0));
    [back.hidden, on.hidden] = [page === 0, !more];
  }

  /** @type {Record<string, () => void>} */
  const keys = { j: () => step(1), k: () => step(-1), escape: () => open(""), ...pane.keys };
  onKeys(keys, frame.closed);

  return withTriage(panel, frame, content, async (status) => {
    names = agentNames(status.agents);
    agent.offer(names);
    reason.offer(status.reasons.map((name) => [name, name]));
    for (const { kind, title } of status.signals) titles.set(kind, title);
    signal.offer(titles);
    await Promise.all([list(), pane.refresh(chosen("id"))]);
    const total = `${counted(status.open, "open finding")} in ${counted(status.records, "decision")}`;
    const behind = status.waiting > 0 && `, ${status.waiting.toLocaleString("en")} yet to analyse`;
    fill(tally, total, behind, page > 0 && ` · page ${page + 1}`);
  });
}

/** @param {boolean} isNarrowed */
function whyEmpty(isNarrowed) {
  if (isNarrowed) {
    return emptyState("No finding matches", h("a", { href: "#findings" }, "Clear the filters"));
  }
  const link = h("a", { href: "#activity" }, "See what has arrived");
  return emptyState("Nothing to review", "No unmarked call stands out. ", link);
}

function keyHelp() {
  const key = (/** @type {string} */ letter) => h("kbd", "", letter);
  const marks = [key("r"), " right ", key("w"), " wrong ", key("u"), " undo"];
  return h("span", "keys", key("j"), key("k"), " move ", ...marks);
}

/** @param {Record<string, () => void>} actions @param {AbortSignal} signal */
function onKeys(actions, signal) {
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const action = actions[event.key.toLowerCase()];
    const isForBrowser = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || isForBrowser || event.target instanceof HTMLSelectElement) return;
    event.preventDefault();
    // A key that is held down moves, but does not undo mark after mark.
    if (!event.repeat || "jk".includes(event.key)) action();
  };
  addEventListener("keydown", onKey, { signal });
}
