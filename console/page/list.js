// A list that changes under a reader without losing their focus or what they have opened.

import { button, emptyState, h } from "./dom.js";

export const PAGE = 50;
/** After rows have moved, presses wait this long, so that none lands on a row that was not meant. */
const SETTLE_MS = 500;

/**
 * @template Item
 * @param {HTMLElement} panel
 * @param {object} source
 * @param {(limit: number) => Promise<Item[]>} source.load
 * @param {(item: Item) => HTMLElement} source.render
 * @param {(item: Item) => string} [source.key] Rows with the same key are not drawn again.
 * @param {string} source.layout
 * @param {[string, string]} source.empty
 * @returns {() => Promise<void>} What brings it up to date.
 */
export function liveList(panel, { load, render, key = JSON.stringify, layout, empty }) {
  const list = h("div", layout);
  const nothing = emptyState(...empty);
  const more = button("Show more", "more", () => {
    limit += PAGE;
    return refresh();
  });
  nothing.hidden = more.hidden = true;
  panel.append(list, nothing, more);

  /** @type {Map<string, HTMLElement>} */
  let rows = new Map();
  let limit = PAGE;
  let latest = 0;
  let settling = 0;

  async function refresh() {
    const turn = ++latest;
    const items = await load(limit + 1);
    if (turn !== latest) return;
    const before = [...rows.values()];
    const next = new Map();
    for (const item of items.slice(0, limit)) {
      let name = key(item);
      while (next.has(name)) name += "+";
      next.set(name, rows.get(name) ?? render(item));
    }
    rows = next;
    arrange(before, [...rows.values()]);
    nothing.hidden = items.length > 0;
    more.hidden = items.length <= limit;
  }

  /** @param {HTMLElement[]} before @param {HTMLElement[]} after */
  function arrange(before, after) {
    const focused = before.findIndex((row) => row.contains(document.activeElement));
    for (const row of before) if (!after.includes(row)) row.remove();
    for (const [position, row] of after.entries()) {
      row.tabIndex = -1;
      if (list.children[position] !== row) list.insertBefore(row, list.children[position] ?? null);
    }
    if (focused >= 0 && !list.contains(document.activeElement)) {
      (after[focused] ?? after.at(-1))?.focus({ preventScroll: true });
    }
    if (before.some((row, position) => after[position] && after[position] !== row)) {
      list.ariaDisabled = "true";
      clearTimeout(settling);
      settling = setTimeout(() => list.removeAttribute("aria-disabled"), SETTLE_MS);
    }
  }

  return refresh;
}
