// The frame of the page: logging in, the tabs, and keeping the open tab current.

/** @import { Account } from "./types.js" */

import { activity } from "./activity.js";
import { call, follow, forgetSession, hasSession, logIn, Refusal } from "./api.js";
import { audit } from "./audit.js";
import { descriptors } from "./descriptors.js";
import { button, describe, fill, h, icon, tick, toast } from "./dom.js";
import { envelopes } from "./envelopes.js";
import { findings } from "./findings.js";
import { history } from "./history.js";
import { brand, loginPage } from "./login.js";
import { pending } from "./pending.js";

const VIEWS = [pending, findings, activity, envelopes, descriptors, history, audit];
const root = document.querySelector("#root") ?? document.body;

function leave() {
  forgetSession();
  location.reload();
}

/** @param {Account} account */
function enter(account) {
  const count = h("span", "count");
  const status = h("span", { className: "status", role: "status" });
  const fault = h("p", { className: "fault", role: "alert" });
  const main = h("main", "view");
  const views = VIEWS.filter((view) => account.role === "admin" || !view.adminOnly);
  const tabs = views.map((view) => {
    const label = [icon(view.icon), h("span", "", view.name), view === pending && count];
    return { view, link: h("a", { href: `#${view.name.toLowerCase()}` }, ...label) };
  });
  const logOut = button("Log out", "quiet", () => call("DELETE", "/session").then(leave));
  const user = h("div", "user", status, h("b", { title: account.role }, account.name), logOut);
  const nav = h("nav", { ariaLabel: "Sections" }, ...tabs.map(({ link }) => link));
  fill(root, h("div", "frame", h("header", "side", brand(), nav, user), main));

  let refreshView = async () => {};
  let mounted = new AbortController();
  let isBusy = false;
  let isStale = false;

  /** @param {boolean} isLive */
  const showStatus = (isLive) => {
    const text = isLive ? "Live" : "Offline";
    if (status.textContent !== text) fill(status, text);
    status.classList.toggle("live", isLive);
  };

  /** @param {unknown} error */
  const onFault = (error) => {
    if (error instanceof Refusal && error.endsSession) return leave();
    showStatus(error instanceof Refusal && error.status < 500);
    fill(fault, describe(error));
  };

  const refreshCount = async () => {
    const { pending } = await call("GET", "/requests?limit=0");
    fill(count, pending > 0 && pending.toLocaleString("en"));
    document.title = pending > 0 ? `(${pending}) Remit` : "Remit";
  };

  // Changes that come during a refresh lead to one more.
  const refresh = async () => {
    isStale = true;
    while (isStale && !isBusy) {
      [isBusy, isStale] = [true, false];
      await Promise.all([refreshCount(), refreshView()]).then(() => {
        showStatus(true);
        fill(fault);
      }, onFault);
      isBusy = false;
    }
  };

  const open = () => {
    const { view } = tabs.find(({ link }) => link.hash === location.hash.split("?")[0]) ?? tabs[0];
    for (const tab of tabs) tab.link.ariaCurrent = tab.view === view ? "page" : null;
    const panel = h("div", "panel");
    fill(fault);
    fill(
      main,
      h("header", "", h("h1", "", view.title), h("p", "hint", view.summary)),
      fault,
      panel,
    );
    scrollTo(0, 0);
    mounted.abort();
    mounted = new AbortController();
    refreshView = view.mount(panel, account, { refresh, closed: mounted.signal });
    refresh();
  };
  addEventListener("hashchange", open);
  open();
  follow(refresh, onFault);
  setInterval(tick, 1000);
}

async function start() {
  const link = location.hash.match(/^#login=(.*)/)?.[1];
  if (link) {
    window.history.replaceState(null, "", "/");
    await logIn({ link }).catch((error) => toast(describe(error), "bad"));
  }
  if (!hasSession()) return fill(root, loginPage(start));
  await call("GET", "/session").then(enter, (error) => {
    if (error instanceof Refusal && error.endsSession) forgetSession();
    toast(describe(error), "bad");
    fill(root, loginPage(start));
  });
}

// A link pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#login=") && location.reload());
start();
