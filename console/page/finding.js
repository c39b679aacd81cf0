// The open finding, and its marks. The call on show changes only when the reviewer asks, since a
// mark is about the call that they saw.

/** @import { Call, Finding, Said, Timeline, Verdict } from "./types.js" */

import { call, Refusal } from "./api.js";
import { agentLine, ruleList } from "./call.js";
import { outcome, severity, shapes, toolName } from "./decision.js";
import { button, counted, describe, fact, fill, h, time, toast } from "./dom.js";
import { timeline } from "./timeline.js";

const pathOf = (/** @type {string} */ id) => `/findings/${encodeURIComponent(id)}`;

/**
 * @param {object} queue
 * @param {(finding: Finding) => void} queue.onChange
 * @param {(id: string) => void} queue.open
 * @param {(by: number) => void} queue.step
 * @param {(id: string) => string} queue.nameOf An agent's.
 */
export function findingPane({ onChange, open, step, nameOf }) {
  let [wanted, drawnLabels] = ["", ""];
  /** @type {Finding | null} */
  let shown = null;
  /** @type {Finding[]} As they were before each mark. */
  const undoable = [];
  /** Loads and marks happen in the order of the presses, however fast those come. */
  let turn = Promise.resolve();
  const inTurn = (/** @type {() => Promise<void>} */ work) => {
    const done = turn.then(work);
    turn = done.catch(() => {});
    return done;
  };
  const act = (/** @type {() => Promise<void>} */ work) => () =>
    inTurn(work).catch((error) => toast(describe(error), "bad"));

  /** @param {Finding} finding @param {Verdict | null} verdict */
  async function put({ id, call: { serial } }, verdict) {
    /** @type {Finding} */
    const marked = await call("PUT", `${pathOf(id)}/mark`, { verdict, serial });
    onChange(marked);
    showLabels(marked);
  }

  const mark = (/** @type {Verdict | null} */ verdict) =>
    act(async () => {
      const before = shown;
      if (!before || (before.mark?.verdict ?? null) === verdict) return;
      await put(before, verdict);
      undoable.push(before);
      undo.disabled = false;
    });

  const takeBack = act(async () => {
    const before = undoable.at(-1);
    if (!before) return;
    await put(before, before.mark?.verdict ?? null);
    undoable.pop();
    undo.disabled = undoable.length === 0;
    open(before.id);
  });

  const [right, wrong] = [button("Right", "", mark("right")), button("Wrong", "", mark("wrong"))];
  [right.title, wrong.title] = ["It deserved attention", "It was a false alarm"];
  const undo = Object.assign(button("Undo", "quiet", takeBack), { disabled: true });
  const reopen = button("Reopen", "link", () => mark(null)().then(() => element.focus()));
  const changed = button("Show what is new", "link", () =>
    show(wanted).then(() => element.focus()),
  );
  const [standing, draft] = [h("span", { className: "gist", role: "status" }), h("div", "")];
  const [head, body] = [h("header", ""), h("div", "stack")];
  const controls = h(
    "div",
    "controls",
    h("p", "hint", standing, reopen, changed),
    h(
      "div",
      "actions",
      right,
      wrong,
      undo,
      h("span", "grow"),
      button("Next", "quiet", () => step(1)),
      button("Close", "quiet", () => open("")),
    ),
  );
  const properties = {
    className: "card finding",
    ariaLabel: "Finding",
    tabIndex: -1,
    hidden: true,
  };
  const element = h("section", properties, controls, head, body);

  /** @param {Finding} latest */
  function showLabels(latest) {
    if (latest.id !== shown?.id) return;
    shown = { ...shown, mark: latest.mark, draft: latest.draft };
    changed.hidden = evidence(latest) === evidence(shown);
    const labels = JSON.stringify([latest.mark, latest.draft]);
    if (labels === drawnLabels) return;
    drawnLabels = labels;
    const { mark } = latest;
    right.ariaPressed = `${mark?.verdict === "right"}`;
    wrong.ariaPressed = `${mark?.verdict === "wrong"}`;
    reopen.hidden = !mark;
    if (mark) fill(standing, `Marked ${mark.verdict} by ${mark.by}, `, time(mark.at / 1000));
    else fill(standing, "Was it right to raise this?");
    fill(draft, latest.draft && modelDraft(latest.draft, shown.call.serial));
  }

  /** @param {string} id */
  async function load(id) {
    [shown, drawnLabels] = [null, ""];
    if (!id) return;
    try {
      /** @type {[Finding, Timeline]} */
      const [finding, session] = await Promise.all([
        call("GET", pathOf(id)),
        call("GET", `${pathOf(id)}/timeline`),
      ]);
      const { record } = finding.call;
      fill(head, severity(finding.severity), h("h2", "tool", toolName(record)), outcome(record));
      const story = [h("h3", "", "Its session"), timeline(session, finding.call)];
      const about = [h("h3", "", "Record"), origin(finding, nameOf)];
      fill(body, ...deed(finding.call, draft), ...story, ...about);
      shown = finding;
      showLabels(finding);
    } catch (error) {
      fill(head, h("h2", "", "This finding cannot be shown"));
      fill(body, h("p", "hint", describe(error)));
    }
    element.classList.toggle("lost", !shown);
    element.scrollTop = 0;
  }

  /** @param {string} id */
  function show(id) {
    wanted = id;
    element.hidden = !id;
    return inTurn(() => load(id));
  }

  /** @param {string} id The finding that the URL names. */
  function refresh(id) {
    if (id !== wanted) return show(id);
    return inTurn(async () => {
      if (!shown) return;
      await call("GET", pathOf(shown.id)).then(showLabels, (error) => {
        // One that retention has dropped can still be read.
        if (!(error instanceof Refusal && error.status === 404)) throw error;
      });
    });
  }

  return { element, show, refresh, keys: { r: mark("right"), w: mark("wrong"), u: takeBack } };
}

/** @param {Finding} finding */
const evidence = ({ count, call }) =>
  JSON.stringify([count, call.serial, call.signals.map(({ text }) => text)]);

/** @param {NonNullable<Finding["draft"]>} draft @param {number} shownCall */
function modelDraft({ verdict, narrative, model, serial }, shownCall) {
  const label = h("span", "tag draft", "model-labelled");
  const said = h("span", "", h("bdi", "", model), " thinks this finding is ", h("b", "", verdict));
  const stale = serial !== shownCall && h("p", "hint", "It judged another call of this finding.");
  return h("aside", "drafted", h("p", "actions", label, said), h("p", "", narrative), stale);
}

/** @param {Said} said */
const signal = ({ text, weight }) =>
  weight < 0 ? h("li", "hint", `${text} That lowers its rank.`) : h("li", "", text);

/** @param {string} name @param {string[]} all */
const words = (name, all = []) => all.length > 0 && fact(name, h("code", "", all.join(", ")));

/** Why it was raised, and what it does. @param {Call} call @param {HTMLElement} draft */
function deed({ record, signals }, draft) {
  const touched = shapes(record);
  const facts = [
    record.goal && fact("Goal", h("q", "", record.goal)),
    Object.keys(touched).length > 0 && fact("What it does", ruleList(touched)),
    Array.isArray(record.resources) && words("Resources", record.resources),
    words("Programs", record.programs),
    words("Flags", record.flags),
  ];
  return [
    h("ul", "signals", ...signals.map(signal)),
    draft,
    h("dl", "facts", ...facts),
    typeof record.arguments === "string" && h("pre", "call", record.arguments),
    record.truncated === true && h("p", "note", "The record has only part of this call."),
  ];
}

/** @param {Finding} finding @param {(id: string) => string} nameOf */
function origin({ id, count, first, last, agents, call: { record, source, licence } }, nameOf) {
  const since = [`${counted(count, "like call")}; first `, time(first / 1000), ", last "];
  const others = agents.filter((agent) => agent !== record.identity?.id).map(nameOf);
  return h(
    "dl",
    "facts",
    fact("Agent", record.identity ? agentLine(record.identity, null) : "Not identified"),
    agents.length > 1 && fact("Other agents", others.sort().join(", ")),
    fact("Proxy", h("bdi", "", source), " · ", record.via),
    fact("Seen", ...(count > 1 ? since : []), time(last / 1000)),
    words("Reasons", record.reasons),
    licence !== null && fact("Licensing", `${licence.toFixed(2)}, where 1 is fully licensed`),
    fact("Id", h("code", "id", id)),
  );
}
