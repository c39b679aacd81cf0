// Stacked bars over time. The pointer or the arrow keys pick a bar, and the legend hides a series.

/** @import { Chart } from "./types.js" */

import { fill, h, svg } from "./dom.js";

const HEIGHT = 140;
const COLOURS = [0, 1, 2, 3, 4, 5];
const TIME_LABELS = 6;
const DAY = 86_400_000;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

/** @typedef {{name: string, label: string, counts: number[], colour: string}} Series */

/**
 * @param {string} title
 * @param {object} [options]
 * @param {string[]} [options.known] Names with a fixed order and colour.
 * @param {HTMLElement} [options.control]
 */
export function chart(title, { known = [], control } = {}) {
  const ariaLabel = `${title}. The arrow keys read each bar.`;
  const canvas = svg("svg", { height: HEIGHT, "aria-hidden": "true" });
  const cursor = svg("rect", { class: "cursor", height: HEIGHT });
  const tip = h("div", { className: "tip", role: "status" });
  const plot = h("div", { className: "plot", tabIndex: 0, role: "group", ariaLabel }, canvas, tip);
  const legend = h("div", "legend");
  const none = h("p", "hint", "None in this time.");
  const head = h("header", "", h("h2", "grow", title), control);
  const element = h("section", { className: "card", ariaLabel: title }, head, plot, legend, none);

  /** @type {Series[]} */
  let series = [];
  /** @type {Map<string, HTMLElement>} */
  let switches = new Map();
  const hidden = new Set();
  let [start, step, bars, picked] = [0, 0, 0, -1];
  const visible = () => series.filter(({ name }) => !hidden.has(name));
  const across = (/** @type {number} */ bar) => `${(100 * bar) / bars}%`;

  function paint() {
    const totals = Array.from({ length: bars }, (_, bar) =>
      sum(visible().map(({ counts }) => counts[bar])),
    );
    const marks = scale(Math.max(...totals));
    const up = (/** @type {number} */ count) => (HEIGHT * count) / Math.max(...marks);
    const grid = marks.flatMap((count) => {
      const y = HEIGHT - up(count);
      const label = svg("text", { class: "count-label", x: -8, y }, COMPACT.format(count));
      return [svg("line", { x1: 0, x2: "100%", y1: y, y2: y }), label];
    });
    const stacks = totals.flatMap((_, bar) => {
      let y = HEIGHT;
      const filled = visible().filter(({ counts }) => counts[bar] > 0);
      return filled.map(({ counts, colour }) => {
        // One kill among thousands of allows still shows.
        const height = Math.max(up(counts[bar]), 2);
        y -= height;
        return svg("rect", { class: colour, x: across(bar + 0.1), width: across(0.8), y, height });
      });
    });
    const every = Math.ceil(bars / TIME_LABELS);
    const times = totals.flatMap((_, bar) => {
      if (bar % every !== Math.floor(every / 2)) return [];
      const label = moment(start + bar * step, step * bars > 2 * DAY, step * bars <= 2 * DAY);
      return svg("text", { x: across(bar + 0.5), y: HEIGHT + 18 }, label);
    });
    fill(canvas, cursor, ...grid, ...stacks, ...times);
    pick(Math.min(picked, bars - 1));
  }

  /** @param {number} bar Or -1 for none. */
  function pick(bar) {
    picked = bar;
    cursor.setAttribute("width", bar < 0 ? "0" : across(1));
    if (bar < 0) return fill(tip);
    cursor.setAttribute("x", across(bar));
    const isLeft = bar < bars / 2;
    tip.style.left = isLeft ? across(bar + 1) : "";
    tip.style.right = isLeft ? "" : across(bars - bar);
    const from = start + bar * step;
    const heading = `${moment(from, true, true)} to ${moment(from + step, step >= DAY, true)}`;
    const lines = visible().map(({ label, counts, colour }) =>
      h("p", "", ...entry(colour, label, counts[bar])),
    );
    fill(tip, h("b", "", heading), ...lines.reverse());
  }

  plot.onpointermove = plot.onpointerdown = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    pick(clamp(Math.floor(((clientX - left) / width) * bars), bars));
  };
  plot.onpointerleave = ({ pointerType }) => pointerType === "mouse" && pick(-1);
  plot.onblur = () => pick(-1);
  plot.onfocus = () => picked < 0 && pick(bars - 1);
  plot.onkeydown = (event) => {
    const to = { ArrowLeft: picked - 1, ArrowRight: picked + 1, Home: 0, End: bars }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    pick(clamp(to, bars));
  };

  /** @param {string} name */
  function newSwitch(name) {
    const toggle = h("button", { className: "quiet", ariaPressed: `${!hidden.has(name)}` });
    toggle.onclick = () => {
      if (!hidden.delete(name)) hidden.add(name);
      toggle.ariaPressed = `${!hidden.has(name)}`;
      paint();
    };
    return toggle;
  }

  /** @param {Chart} data @param {Map<string, string>} labels */
  function draw(data, labels) {
    ({ start, step } = data);
    bars = data.series[0]?.counts.length ?? 0;
    series = coloured(data.series, series, known, labels);
    [plot.hidden, legend.hidden, none.hidden] = [bars === 0, bars === 0, bars > 0];
    switches = new Map(series.map(({ name }) => [name, switches.get(name) ?? newSwitch(name)]));
    const all = [...switches.values()];
    for (const old of [...legend.children]) if (!all.some((it) => it === old)) old.remove();
    for (const [place, { colour, label, counts }] of series.entries()) {
      fill(all[place], ...entry(colour, label, sum(counts)));
      if (legend.children[place] !== all[place]) {
        legend.insertBefore(all[place], legend.children[place] ?? null);
      }
    }
    if (bars > 0) paint();
  }

  return { element, draw };
}

/**
 * A series that was drawn before keeps its colour, and so its place.
 * @param {Chart["series"]} fresh @param {Series[]} before @param {string[]} known
 * @param {Map<string, string>} labels
 */
function coloured(fresh, before, known, labels) {
  const kept = new Map([
    ...before.map(({ name, colour }) => /** @type {const} */ ([name, colour])),
    ...known.map((name, place) => /** @type {const} */ ([name, `series-${place}`])),
    ["other", "series-other"],
  ]);
  const taken = fresh.map(({ name }) => kept.get(name));
  const free = COLOURS.map((slot) => `series-${slot}`).filter((it) => !taken.includes(it));
  const all = fresh.map(({ name, counts }, place) => {
    const colour = taken[place] ?? free.shift() ?? "series-other";
    return { name, counts, colour, label: labels.get(name) ?? name };
  });
  return all.sort((one, other) => one.colour.localeCompare(other.colour));
}

/** Round counts from 0 to at least `most`. @param {number} most */
function scale(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  const gap = power * ([1, 2, 5].find((times) => 4 * times * power >= most) ?? 10);
  return Array.from({ length: Math.max(Math.ceil(most / gap), 1) + 1 }, (_, mark) => mark * gap);
}

/** @param {number} at @param {boolean} hasDate @param {boolean} hasClock */
function moment(at, hasDate, hasClock) {
  return new Date(at).toLocaleString([], {
    ...(hasDate && { month: "short", day: "numeric" }),
    ...(hasClock && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
  });
}

/** @param {string} colour @param {string} label @param {number} count */
const entry = (colour, label, count) => [
  h("i", `swatch ${colour}`),
  h("bdi", "gist", label),
  " ",
  h("b", "", count.toLocaleString("en")),
];

const sum = (/** @type {number[]} */ counts) => counts.reduce((total, n) => total + n, 0);
const clamp = (/** @type {number} */ bar, /** @type {number} */ bars) =>
  Math.max(0, Math.min(bar, bars - 1));
