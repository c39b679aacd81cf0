// Choices that are kept in the URL's fragment, so that a view can be linked.

import { h } from "./dom.js";

/** @typedef {Iterable<readonly [value: string, text: string]>} Choices */

/** @type {Choices} */
export const VERBS = ["allow", "ask", "deny", "kill"].map((verb) => [verb, verb]);

/** @param {string} name */
export const chosen = (name) => parameters().get(name) ?? "";

const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

/** The open tab's fragment with these changes, where "" removes one. @param {Record<string, string>} changes */
export function linkTo(changes) {
  const all = Object.entries({ ...Object.fromEntries(parameters()), ...changes });
  const query = new URLSearchParams(all.filter(([, value]) => value)).toString();
  return location.hash.split("?")[0] + (query && `?${query}`);
}

/** A query for the API, with those of these choices that are made. @param {string[]} names */
export const query = (names) =>
  new URLSearchParams(names.filter(chosen).map((name) => [name, chosen(name)]));

/**
 * A menu for one choice.
 * @param {string} name @param {string} label
 * @param {string} unset What it says while nothing is chosen.
 * @param {() => void} onChange @param {Choices} choices
 */
export function menu(name, label, unset, onChange, choices = []) {
  const onchange = () => {
    history.replaceState(null, "", linkTo({ [name]: element.value }));
    onChange();
  };
  const element = h("select", { ariaLabel: label, onchange }, h("option", { value: "" }, unset));
  const linked = chosen(name);
  if (linked) element.append(h("option", { value: linked, selected: true }, linked));
  const offered = new Set();

  /** Adds choices and removes none, so that an open menu stays as it is. @param {Choices} more */
  const offer = (more) => {
    for (const [value, text] of more) {
      if (offered.has(value)) continue;
      offered.add(value);
      const selected = value === chosen(name);
      if (value === linked) [...element.options].find((it) => it.value === linked)?.remove();
      element.append(h("option", { value, selected }, text));
    }
  };
  offer(choices);
  return { name, element, offer };
}
