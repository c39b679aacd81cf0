// The page on its own, with the tests in the filter's place.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { it } from "node:test";
import { DESKTOP, open, PHONE, picture, press, visit } from "./browser.ts";
import { serve } from "./console.ts";

const { remit, token, url } = await serve();
const agent = { type: "claude-code", subject: "/opt/agents/claude" };
const purpose = "Keep the documentation in step with the code";
const secret = { REMIT_PASSPHRASE: "only for this test" };
remit(["enable", "--pubkey", remit(["keygen", "--out", "key"], secret)]);
const issue = `issue --key key --access-mode read_only --for-agent ${agent.type} --for-exe ${agent.subject}`;
remit([...issue.split(" "), "--purpose", purpose], secret);

const page = await open(remit(["accounts", "link"]));

/** Puts a call to the console, and gives its card and a way to learn its state. */
async function ask(json: string, changes = {}) {
  const send = async (message: string, body: object) => {
    const answer = await fetch(`${url}/filter/v1/${message}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token("filter")}` },
      body: JSON.stringify({ channel: "reply", wait_seconds: 0, ...body }),
    });
    assert.equal(answer.status, 200);
    return answer.json();
  };
  const { id } = await send("ask", {
    ...{ agent, purpose, session: "one", via: "anthropic", tool: "Write", arguments: json },
    ...{ footprint: { "path:/repo/docs/cli.md": ["write"] }, reasons: [], why: ["it writes"] },
    ...{ needs_envelope: false, needs_human: false, ...changes },
  });
  const card = page.getByRole("article").filter({ hasText: id });
  await card.waitFor();
  return { id, card, state: async () => (await send("poll", { id, wait_seconds: 10 })).state };
}

it("takes a token, names a wrong one, and logs out", async () => {
  const visitor = await open(url);
  await visitor.getByLabel("Your token").fill("wrong");
  await visitor.keyboard.press("Enter");
  await visitor.getByText("is wrong or has ended").waitFor();
  await picture(visitor, "login");
  await visitor.getByLabel("Your token").fill(` ${remit(["accounts", "add", "visitor"])} `);
  await press(visitor, "Log in");
  await visitor.getByText("Nothing is waiting").waitFor();
  assert.equal(await visitor.getByRole("link", { name: "Audit" }).count(), 0);
  await press(visitor, "Log out");
  await visitor.getByLabel("Your token").waitFor();
});

it("shows markup as text, hidden characters by name, and numbers as written", async () => {
  const markup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`;
  const text = JSON.stringify(`${markup} a\u202eb\u200b\u001b\u{e0041}${"\n".repeat(9)}end`);
  const { card, state } = await ask(
    `{"a": ${text}, "n": 12345678901234567891, "n": [{"x": "}"}]}`,
    {
      ...{ tool: markup, end_user: markup, declared_purpose: markup, why: [markup] },
      footprint: { [`path:${markup}`]: ["write"] },
    },
  );
  const shown = await card.innerText();
  assert.equal(shown.split(markup).length - 1, 6);
  assert(shown.includes("aU+202EbU+200BU+001BU+E00419 line breaksend"), shown);
  assert(shown.includes("12345678901234567891") && shown.includes('[{"x": "}"}]'), shown);
  assert.equal(await card.locator("img, script").count(), 0);
  await page.getByRole("link", { name: "Pending 1" }).waitFor();
  assert.equal(await page.title(), "(1) Remit");
  await picture(page, "markup");
  await press(card, "Reject");
  assert.equal(await state(), "rejected");
});

it("says when it shows only part of a call, and shows the rest on request", async () => {
  const { card } = await ask(JSON.stringify({ content: "lines\n".repeat(750_000), last: "tail" }));
  assert.match(await card.innerText(), /only part of the call. Its arguments are 5.3 MB/);
  await press(card, "Show the whole call");
  await press(page, "Previous");
  await page.getByText('"last":"tail"}').waitFor();
  await page.keyboard.press("Escape");
  await press(card, "Reject");
});

it("works by keyboard, and a second press does not land on the next call", async () => {
  const [first, second, third] = [await ask("1"), await ask("2"), await ask("3")];
  await first.card.getByRole("button", { name: "Approve once", disabled: false }).press("Enter");
  await first.card.waitFor({ state: "detached" });
  assert.equal(await first.state(), "approved");
  await page.keyboard.press("Tab");
  assert.equal(await second.card.locator(":focus").innerText(), "Approve once");

  // Presses the next card's button in the very moment that it has moved up.
  await page.evaluate(`new MutationObserver((_, observer) => {
    observer.disconnect();
    document.querySelector("article .primary").click();
  }).observe(document.querySelector(".cards"), { childList: true })`);
  remit(["approvals", "reject", second.id]);
  await second.card.waitFor({ state: "detached" });
  await press(third.card, "Reject");
  assert.equal(await third.state(), "rejected");
});

it("remembers an edited pattern on a phone, and says who did", async () => {
  const REMIT_TOKEN = remit(["accounts", "add", "on-call"]);
  const phone = await open(remit(["accounts", "link"], { REMIT_TOKEN }), {
    ...PHONE,
    colorScheme: "dark",
  });
  const content = "# The `remit` command\n\nIt signs descriptors and keeps them in the config.";
  const { state } = await ask(JSON.stringify({ file_path: "/repo/docs/cli.md", content }), {
    ...{ needs_envelope: true, risk: "high", declared_purpose: "Describe the new flag" },
  });
  await phone.getByText("only under an envelope").waitFor();
  assert.equal(await phone.getByRole("button", { name: "Approve once" }).count(), 0);
  await picture(phone, "phone-pending");
  await press(phone, "Approve and remember");
  await phone.getByLabel("Pattern").fill("path:/repo/src/**");
  await press(phone, "Approve and grant");
  await phone.getByText("do not cover").waitFor();
  await phone.getByText("has a wildcard").waitFor();
  await picture(phone, "phone-remember");
  await phone.getByLabel("Pattern").fill("path:/repo/docs/**");
  await press(phone, "Approve and grant");
  assert.equal(await state(), "approved");

  const tabs = { Envelopes: "path:/repo/docs/**", Descriptors: purpose, History: "by on-call" };
  for (const [tab, text] of Object.entries(tabs)) {
    for (const [device, name] of [[phone, "phone"] as const, [page, "desktop"] as const]) {
      await visit(device, tab);
      await device.getByText(text).waitFor();
      const { width } = (device === phone ? PHONE : DESKTOP).viewport;
      assert.equal(await device.evaluate("document.documentElement.scrollWidth"), width);
      await picture(device, `${name}-${tab.toLowerCase()}`);
    }
  }
});

it("asks for the admin token before it loosens a threshold", async () => {
  await visit(page, "Descriptors");
  await page.getByLabel("Ask from").fill("0.5");
  await press(page, "Save");
  await page.getByText("would get ask instead of deny").waitFor();
  assert.match(remit(["thresholds"]), /ask +off/);
  await page.getByLabel("Admin token").fill(token("admin"));
  await press(page, "Save");
  await page.getByText("Saved.").waitFor();
  assert.match(remit(["thresholds"]), /ask +0.5/);
  await visit(page, "Audit");
  await page.getByText("thresholds.changed").waitFor();
});

it("gives nothing to another server on the same host, which does get the cookie", async (test) => {
  await visit(page, "Pending");
  const { id, card, state } = await ask("4", { footprint: { "path:/etc/hosts": ["write"] } });
  const approve = `${url}/api/v1/requests/${id}/approve`;
  let cookie = "";
  const neighbour = createServer((request, response) => {
    cookie = request.headers.cookie ?? cookie;
    response.end("An agent's own server");
  }).listen(0, "127.0.0.1");
  test.after(() => neighbour.close());
  await once(neighbour, "listening");
  const tab = await page.context().newPage();
  await tab.goto(`http://127.0.0.1:${(neighbour.address() as AddressInfo).port}/`);
  const init = { method: "POST", body: '{"round": 1}', credentials: "include" } as const;
  const forged = JSON.stringify({ ...init, mode: "no-cors" });
  await tab.evaluate(`fetch("${approve}", ${forged}).catch(() => {})`);
  await tab.close();

  assert.match(cookie, /^remit-/);
  const headers = { cookie, "content-type": "application/json" };
  assert.equal((await fetch(approve, { ...init, headers })).status, 403);
  await press(card, "Reject");
  assert.equal(await state(), "rejected");
});
