// Builds the page. Every string becomes a text node, with what a reader could not see spelt out.

import { now } from "./api.js";

/** @typedef {Node | string | null | undefined | false} Child */

/** Controls, bidi marks, characters with no glyph, odd spaces, and runs of blank lines. */
const UNSEEN = /((?:\n[ \t]*){5,}|(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
const SVG = "http://www.w3.org/2000/svg";
const TOAST_MS = 5000;
let toastTimer = 0;

/**
 * An element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is its classes.
 * @param {Child[]} children
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/** Replaces an element's content. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children) {
    if (typeof child !== "string") {
      if (child) element.append(child);
      continue;
    }
    for (const [position, part] of child.split(UNSEEN).entries()) {
      if (part) element.append(position % 2 ? h("mark", "unseen", spell(part)) : part);
    }
  }
}

/** @param {string} unseen */
function spell(unseen) {
  if (unseen.startsWith("\n")) return `${unseen.split("\n").length - 1} line breaks`;
  return `U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** @param {string} text @param {number} most */
export function clip(text, most) {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** An SVG element.
 * @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  fill(element, ...children);
  return element;
}

/** @param {string} d */
export const icon = (d) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d }));

/** A row of a list of facts. @param {string} name @param {Child[]} content */
export const fact = (name, ...content) => h("div", "", h("dt", "", name), h("dd", "", ...content));

/** What stands in the place of a list with nothing in it. @param {string} title @param {Child[]} advice */
export const emptyState = (title, ...advice) =>
  h("div", "empty", h("h2", "", title), h("p", "", ...advice));

/** A button that takes one press at a time, and shows why its action failed.
 * @param {string} label @param {string} kind @param {() => unknown} action */
export function button(label, kind, action) {
  const onclick = async () => {
    if (element.ariaBusy || element.closest("[aria-disabled=true]")) return;
    element.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      toast(describe(error), "bad");
    }
    element.ariaBusy = null;
  };
  const element = h("button", { type: "button", className: kind, onclick }, label);
  return element;
}

/** A form that shows why its action failed.
 * @param {string} className @param {() => Promise<void>} action @param {Child[]} children */
export function form(className, action, ...children) {
  const fault = h("p", { className: "fault", role: "alert" });
  const element = h("form", className, ...children, fault);
  element.onsubmit = (event) => {
    event.preventDefault();
    fill(fault);
    action().catch((error) => fill(fault, describe(error)));
  };
  return element;
}

/** @param {unknown} error */
export const describe = (error) =>
  `${sentence(error instanceof Error ? error.message : "failed")}.`;

/** @param {string} message */
export function toast(message, tone = "") {
  const place = document.querySelector("#toast");
  if (!place) return;
  fill(place, h("p", tone, message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), TOAST_MS);
}

/** A modal dialog, which goes away when closed. @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const close = button("Close", "quiet", () => element.close());
  const head = h("header", "title", h("h2", "", title), close);
  const element = h(
    "dialog",
    { ariaLabel: title, onclose: () => element.remove() },
    head,
    ...children,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** A moment, as a distance from now that `tick` keeps current. @param {number} at */
export function time(at) {
  const date = new Date(at * 1000);
  return h("time", { dateTime: date.toISOString(), title: date.toLocaleString() }, distance(at));
}

export function tick() {
  for (const element of document.querySelectorAll("time")) {
    const text = distance(Date.parse(element.dateTime) / 1000);
    if (element.textContent !== text) element.textContent = text;
  }
}

/** @param {number} at */
function distance(at) {
  const seconds = Math.abs(at - now());
  if (seconds < 45) return at > now() + 2 ? "in under a minute" : "just now";
  const minutes = Math.round(seconds / 60);
  const hours = Math.round(seconds / 3600);
  const long = hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
  const amount = minutes < 60 ? `${minutes} min` : long;
  return at > now() ? `in ${amount}` : `${amount} ago`;
}
