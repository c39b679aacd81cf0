// Shows a call exactly. Its arguments are never parsed into values, which would round long numbers
// and drop repeated keys.

/** @import { Agent, Request, Rules } from "./types.js" */

import { call } from "./api.js";
import { button, clip, dialog, fact, fill, h } from "./dom.js";

/** A string may lack its end, since a list has only the start of large arguments. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\],:]|[^\s"{}[\],:]+/g;
const BRIEF = { lines: 12, characters: 1200, members: 16, resources: 8, text: 400 };
const PAGE_CHARACTERS = 100_000;

/** An object's members as JSON text, or any other value with no key. @param {string} json */
function members(json) {
  if (!json.trimStart().startsWith("{")) return [{ key: '""', value: json.trim() }];
  const found = [];
  let [depth, start, key] = [0, -1, ""];
  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (token === "}" || token === "]") depth -= 1;
    if (start >= 0 && (depth === 0 || (depth === 1 && token === ","))) {
      found.push({ key, value: json.slice(start, index).trim() });
      start = -1;
    } else if (depth === 1 && start < 0) {
      if (token === ":") start = index + 1;
      else key = token;
    }
    if (token === "{" || token === "[") depth += 1;
  }
  if (start >= 0) found.push({ key, value: json.slice(start).trim() });
  return found;
}

/** The text of a JSON string, or of its start. @param {string} literal @returns {string} */
function decode(literal) {
  const whole = literal.match(/^"[^"\\]*(?:\\(?:u[\da-fA-F]{4}|[^u])[^"\\]*)*/);
  return JSON.parse(`${whole?.[0] ?? '"'}"`);
}

/** The table, and whether it leaves anything out. @param {string} json @param {boolean} isBrief */
function argumentTable(json, isBrief) {
  const all = members(json);
  const shown = isBrief ? all.slice(0, BRIEF.members) : all;
  let isCut = shown.length < all.length;
  const table = h("dl", "arguments");
  for (const { key, value } of shown) {
    const isText = value.startsWith('"') && value !== '""';
    const text = isText ? decode(value) : value;
    const lines = text.slice(0, BRIEF.characters).split("\n");
    const kept = isBrief ? lines.slice(0, BRIEF.lines).join("\n") : text;
    isCut ||= kept !== text;
    const cell = h("dd", isText ? "" : "literal", kept, kept !== text && "…");
    table.append(h("dt", "", decode(key)), cell);
  }
  if (all.length === 0) table.append(h("dt", "", "no arguments"));
  return { table, isCut };
}

/** @param {Rules} rules */
export function ruleList(rules, most = Infinity) {
  const rows = Object.entries(rules).slice(0, most);
  const row = (/** @type {[string, string[]]} */ [resource, actions]) => {
    const tags = actions.map((action) => h("span", `tag ${action}`, action));
    return h(
      "li",
      "",
      ...tags,
      h("code", "", most < Infinity ? clip(resource, BRIEF.text) : resource),
    );
  };
  return h("ul", "rules", ...rows.map(row));
}

/** @param {Agent} agent @param {string | null} endUser */
export function agentLine(agent, endUser) {
  const user = endUser !== null && h("span", "", "for ", h("b", "", clip(endUser, BRIEF.text)));
  return h("p", "agent", h("b", "", agent.type), h("code", "", agent.subject), user);
}

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1e3) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** What a call is, why it was stopped, and what its agent is for. @param {Request} request */
export function callDetails(request) {
  const { table, isCut } = argumentTable(request.arguments, true);
  const resources = Object.keys(request.footprint);
  const declared = request.declared_purpose ?? "";
  const isPartial =
    isCut ||
    request.clipped ||
    resources.length > BRIEF.resources ||
    [...resources, declared].some((text) => text.length > BRIEF.text);
  const why = request.why.map((clause) => h("li", "", clause));
  const facts = h(
    "dl",
    "facts",
    fact("Stopped because", h("ul", "why", ...why)),
    fact("What it does", ruleList(request.footprint, BRIEF.resources)),
    request.purpose !== null && fact("Signed purpose", request.purpose),
    declared && fact("The agent says", h("q", "", clip(declared, BRIEF.text))),
  );
  const notice = h(
    "p",
    "partial",
    h(
      "span",
      "",
      `This is only part of the call. Its arguments are ${size(request.argument_bytes)}.`,
    ),
    button("Show the whole call", "link", () => showWhole(request.id)),
  );
  return [h("div", "call", table, isPartial && notice), facts];
}

/** @param {string} id */
async function showWhole(id) {
  /** @type {Request} */
  const request = await call("GET", `/requests/${id}`);
  const json = request.arguments;
  const isLong = json.length > PAGE_CHARACTERS;
  dialog(
    clip(request.tool, BRIEF.text),
    request.clipped && h("p", "note", "Only the start of these arguments is still kept."),
    isLong ? pages(json) : h("div", "call", argumentTable(json, false).table),
    h(
      "dl",
      "facts",
      fact("What it does", ruleList(request.footprint)),
      request.declared_purpose && fact("The agent says", h("q", "", request.declared_purpose)),
    ),
  ).classList.add("wide");
}

/** Arguments too long to lay out at once. @param {string} json */
function pages(json) {
  const count = Math.ceil(json.length / PAGE_CHARACTERS);
  const [text, place] = [h("pre", { className: "call", tabIndex: 0 }), h("span", "grow")];
  let page = 0;
  const turn = (/** @type {number} */ by) => {
    page = (page + by + count) % count;
    fill(text, json.slice(page * PAGE_CHARACTERS, (page + 1) * PAGE_CHARACTERS));
    fill(place, `Part ${page + 1} of ${count}`);
    text.scrollTop = 0;
  };
  turn(0);
  const download = button("Download", "", () => {
    const href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
    h("a", { href, download: "arguments.json" }).click();
    URL.revokeObjectURL(href);
  });
  const turns = [button("Previous", "", () => turn(-1)), button("Next", "", () => turn(1))];
  return h("div", "stack", h("div", "actions", place, ...turns, download), text);
}
