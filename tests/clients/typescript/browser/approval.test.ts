// From an official SDK through real Envoy to a person at the page, and back.

import assert from "node:assert/strict";
import { it } from "node:test";
import { type Call, ISSUE, READ } from "../calls.ts";
import { CONVERSATIONS } from "../conversations.ts";
import { stage } from "../stage.ts";
import { DESKTOP, open, picture, press, visit } from "./browser.ts";

const { proxy, login_link } = await stage({ console: true });
const page = await open(login_link, { ...DESKTOP, deviceScaleFactor: 2 });
const text = "One moment. ";

/** Strays from the audit bot's descriptor far enough to be asked about, and no further. */
const fetching = (url: string, more = {}): Call => ({ name: "fetch", arguments: { url, ...more } });

/** Starts a streamed turn, and waits until the page shows its call while the SDK still waits. */
async function hold(api: string, call: Call) {
  const turn = CONVERSATIONS[api](proxy, true);
  let hasEnded = false;
  const reply = turn({ text, calls: [call] }).finally(() => {
    hasEnded = true;
  });
  const card = page.getByRole("article").filter({ hasText: String(call.arguments.url) });
  await card.waitFor();
  assert.match(await card.innerText(), /Nightly dependency-audit bot/);
  assert(!hasEnded, "the reply ended before anyone decided");
  return { turn, reply, card };
}

for (const [number, api] of Object.keys(CONVERSATIONS).entries()) {
  it(`${api}: a held call that is approved arrives intact`, async () => {
    const call = fetching(`https://approved-${number}.example/`, { note: ISSUE.arguments.title });
    const { turn, reply, card } = await hold(api, call);
    await press(card, "Approve once");
    assert.deepEqual(await reply, { text, calls: [call] });
    assert.deepEqual(await turn({ text: "", calls: [READ] }), { text: "", calls: [READ] });
  });

  it(`${api}: a held call that is rejected becomes text with its request's id`, async () => {
    const { reply, card } = await hold(api, fetching(`https://rejected-${number}.example/`));
    const id = await card.getByTitle("The request's id").innerText();
    await press(card, "Reject");
    const refused = await reply;
    assert.deepEqual(refused.calls, []);
    assert.match(refused.text, new RegExp(`^${text}\\s*\\[remit\\].*${id}`, "s"));
  });
}

it("a remembered call passes unasked until its envelope is revoked", async () => {
  const api = "Anthropic Messages";
  const call = fetching("https://advisories.example.org/npm/minimist", { max_length: 20000 });
  const first = await hold(api, call);
  const other = await hold("Responses", fetching("https://paste.example.net/new?text=lockfile"));
  await page.reload();
  await other.card.waitFor();
  await picture(page, "console");
  await press(other.card, "Reject");
  await other.reply;
  await press(first.card, "Approve and remember");
  await press(page, "Approve and grant");
  assert.deepEqual(await first.reply, { text, calls: [call] });

  const later = { text, calls: [fetching("https://advisories.example.org/npm/lodash")] };
  assert.deepEqual(await CONVERSATIONS[api](proxy, true)(later), later);
  await visit(page, "Envelopes");
  await press(page, "Revoke");
  await page.getByText("revoked by admin").waitFor();
  await visit(page, "Pending");
  const again = await hold(api, later.calls[0]);
  await press(again.card, "Reject");
  assert.deepEqual((await again.reply).calls, []);
});
