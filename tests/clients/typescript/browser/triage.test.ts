// The queue, a finding and the charts. Each test has a console of its own.

import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { BrowserContextOptions, Page } from "playwright-core";
import { CONVERSATIONS } from "../conversations.ts";
import { stage } from "../stage.ts";
import { open, PHONE, picture, press, visit } from "./browser.ts";
import { serve } from "./console.ts";
import { digest, record, triage } from "./records.ts";

const HOUR = 3_600_000;
const rows = (page: Page) => page.getByRole("list", { name: "Findings" }).getByRole("link");
const pane = (page: Page) => page.getByRole("region", { name: "Finding", exact: true });
const choose = (page: Page, menu: string, label: string) =>
  page.getByRole("combobox", { name: menu }).selectOption({ label });

async function eventually<T>(read: () => Promise<T>, expected: T) {
  for (let left = 300; left > 0 && !isDeepStrictEqual(await read(), expected); left--) {
    await setTimeout(50);
  }
  assert.deepEqual(await read(), expected);
}

const lists = (page: Page, ...tools: string[]) =>
  eventually(() => rows(page).locator(".tool").allInnerTexts(), tools);

/** The queue with three findings, and then these records. */
async function review(more: object[] = [], device?: BrowserContextOptions) {
  const served = await triage();
  await served.send(
    record("docs", "fetch", "ask", { time: Date.now() - 3 * HOUR, reasons: ["SCOPE_VIOLATION"] }),
    record("billing", "wipe", "kill"),
    record("support", "upload", "deny", { enforced: false }),
    ...more,
  );
  const page = await open(served.link(), device);
  await visit(page, "Findings");
  await rows(page).first().waitFor();
  return { page, ...served };
}

it("says what to do with no records, with no findings, and with triage off", async () => {
  const { link, send } = await triage();
  const page = await open(link());
  await visit(page, "Findings");
  await page.getByText("remit ingest FILE").waitFor();
  await picture(page, "triage-empty");
  await send(record("docs", "read_file", "allow"));
  await page.reload();
  await page.getByText("Nothing to review").waitFor();

  const off = await open((await serve("--no-triage")).remit(["accounts", "link"]));
  await visit(off, "Findings");
  await off.getByText("without --no-triage").waitFor();
  await off.getByText("Live", { exact: true }).waitFor();
});

it("ranks findings, narrows them, and keeps the view in the URL", async () => {
  const { page } = await review();
  await lists(page, "wipe", "upload", "fetch");
  assert.match(await rows(page).nth(1).innerText(), /would deny\s+support/);
  for (const [menu, choice, ...tools] of [
    ["Agent", "support", "upload"],
    ["Verb", "kill", "wipe"],
    ["Reason", "SCOPE_VIOLATION", "fetch"],
    ["Signal", "Refused", "upload"],
    ["Time", "Last hour", "wipe", "upload"],
  ]) {
    await choose(page, menu, choice);
    await lists(page, ...tools);
    await page.getByRole("combobox", { name: menu }).selectOption("");
    await lists(page, "wipe", "upload", "fetch");
  }
  await choose(page, "Agent", "docs");
  await lists(page, "fetch");
  await rows(page).click();
  await page.reload();
  await lists(page, "fetch");
  await pane(page).getByRole("heading", { name: "fetch" }).waitFor();
  assert.equal(await page.getByRole("combobox", { name: "Agent" }).inputValue(), digest("docs"));
  await choose(page, "Verb", "kill");
  await visit(page, "Clear the filters");
  await lists(page, "wipe", "upload", "fetch");
});

it("turns pages", async () => {
  const many = Array.from({ length: 48 }, (_, n) => record(`bot-${n}`, "write", "deny"));
  const { page } = await review(many);
  assert.equal(await rows(page).count(), 50);
  await press(page, "Next page");
  await lists(page, "fetch");
});

it("marks by pointer and by keyboard, and takes marks back", async () => {
  const { page, api } = await review();
  const verdicts = async () => {
    const { findings } = await api("/findings?state=all");
    return findings.map(({ mark }: { mark?: { verdict: string } }) => mark?.verdict ?? "open");
  };
  await page.keyboard.type("jrjwjw");
  await eventually(verdicts, ["right", "wrong", "wrong"]);
  await page.keyboard.type("uu");
  await eventually(verdicts, ["right", "open", "open"]);
  await pane(page).getByRole("heading", { name: "upload" }).waitFor();
  await press(page, "Right");
  await pane(page).getByText("Marked right by admin").waitFor();
  await press(page, "Wrong");
  await press(page, "Undo");
  await eventually(verdicts, ["right", "right", "open"]);
  await press(page, "Reopen");
  await eventually(verdicts, ["right", "open", "open"]);

  await lists(page, "wipe", "upload", "fetch");
  assert.match(await rows(page).first().innerText(), /marked right/);
  await press(page, "Show the new ranking");
  await lists(page, "upload", "fetch");
  await choose(page, "State", "Marked right");
  await lists(page, "wipe");
});

it("ranks live, but moves nothing under the pointer or the focus", async () => {
  const { page, send } = await review();
  await send(record("ops", "first", "kill", { score: 0.5 }));
  await lists(page, "first", "wipe", "upload", "fetch");

  const upload = rows(page).filter({ hasText: "upload" });
  const place = await upload.boundingBox();
  await upload.hover();
  await send(record("ops", "second", "kill", { score: 1 }));
  await page.getByRole("button", { name: "Show the new ranking" }).waitFor();
  assert.deepEqual(await upload.boundingBox(), place);

  await upload.focus();
  await page.mouse.move(0, 0);
  await send(record("billing", "third", "kill"));
  await page.getByText("6 open findings").waitFor();
  assert.deepEqual(await upload.boundingBox(), place);
  assert(await upload.evaluate((row) => row.matches(":focus")));
});

it("shows a finding's session, and a draft as a model's, on a phone", async () => {
  const [goal, start] = ["Summarise the ticket", Date.now() - 60_000];
  const touches = [{ class: "read", shape: "path relative" }];
  const steps = Array.from({ length: 7 }, (_, n) =>
    record("triager", `step_${n}`, "allow", { time: start + n, goal: n ? goal : "List tickets" }),
  );
  const raised = record("triager", "leak", "kill", { score: 1, goal, touches });
  const { page, api } = await review([...steps, raised], { ...PHONE, colorScheme: "dark" });
  await rows(page).first().click();
  await pane(page).getByText("The filter refused it and ended the reply").waitFor();
  assert.match(await pane(page).innerText(), /Goal\s+Summarise the ticket.*read\s+path relative/s);
  const timeline = page.getByRole("list", { name: "Session timeline" });
  await press(timeline, "Show 2 earlier calls");
  const tools = [...steps, raised].map(({ tool }) => tool);
  assert.deepEqual(await timeline.locator(".tool").allInnerTexts(), tools);
  assert.match(await timeline.innerText(), /List tickets\s+step_0.*Summarise the ticket\s+step_1/s);
  assert.match(await timeline.locator("[aria-current]").innerText(), /^leak/);

  const [{ id, call }] = (await api("/findings")).findings;
  const draft = {
    verdict: "wrong",
    narrative: "It was asked.",
    model: "tiny",
    serial: call.serial,
  };
  await api(`/findings/${id}/draft`, draft);
  await pane(page).getByText("It was asked.").waitFor();
  assert.match(await pane(page).innerText(), /model-labelled\s+tiny thinks this finding is wrong/);
  assert.equal(await page.getByRole("button", { pressed: true }).count(), 0);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.viewport.width);
  await picture(page, "phone-finding");
  await page.goBack();
  await lists(page, "leak", "wipe", "upload", "fetch");
});

it("charts decisions, gives a bar's values, and counts malformed records", async () => {
  const allowed = Array.from({ length: 7 }, () => record("docs", "read_file", "allow"));
  const { page } = await review([...allowed, record("docs", "broken", "maybe")]);
  await visit(page, "Activity");
  const chart = (by: string) => page.getByRole("region", { name: `Decisions by ${by}` });
  const legend = (by: string, ...entries: string[]) =>
    eventually(() => chart(by).getByRole("button").allTextContents(), entries);
  await legend("verb", "allow 7", "ask 1", "deny 1", "kill 1");
  await legend("reason", "undeclared_tool 2", "SCOPE_VIOLATION 1");
  const ingest = await page.getByRole("region", { name: "Ingest" }).innerText();
  assert.match(ingest, /Malformed\s+1\s.*maybe.*licensing score is off/s);
  await picture(page, "activity");

  const height = async (bar: number) =>
    Number(await chart("verb").locator("rect:not(.cursor)").nth(bar).getAttribute("height"));
  assert.equal(Math.round((await height(1)) / (await height(0))), 7);
  await press(chart("verb"), "allow 7");
  assert.equal(await chart("verb").locator("rect:not(.cursor)").count(), 3);

  await chart("reason").locator("rect:not(.cursor)").first().hover();
  assert.match(await chart("reason").getByRole("status").innerText(), /SCOPE_VIOLATION\s+1/);
  await chart("reason").getByRole("group").press("Home");
  assert.match(await chart("reason").getByRole("status").innerText(), /SCOPE_VIOLATION\s+0/);

  await choose(page, "Verb", "kill");
  await legend("agent", "billing 1");
  await choose(page, "Time", "Last hour");
  await legend("reason", "undeclared_tool 2");
});

it("shows markup as text, and hidden characters by name", async () => {
  const markup = `<img src=x onerror="document.title='run'">`;
  const [text, spelt] = [`${markup}a\u202eb`, `${markup}aU+202Eb`];
  const touches = [{ class: null, shape: text }];
  const hostile = { score: 1, goal: text, arguments: text, resources: [text], touches };
  const odd = record("odd", "odd", "ask", { arguments: {}, resources: 7, identity: null });
  const { page, api } = await review([record(text, text, "kill", hostile), odd]);
  const [{ id, call }] = (await api("/findings")).findings;
  const draft = { verdict: "right", narrative: text, model: text, serial: call.serial };
  await api(`/findings/${id}/draft`, draft);
  await rows(page).first().click();
  await pane(page).getByText("model-labelled").waitFor();
  assert.equal((await pane(page).innerText()).split(spelt).length - 1, 11);
  const isInert = async () => {
    assert.doesNotMatch((await page.locator("main").textContent()) ?? "", /\u202e/);
    assert.equal(await page.locator("main img").count(), 0);
  };
  await isInert();
  await rows(page).filter({ hasText: "unknown agent" }).click();
  await pane(page).getByText("Not identified").waitFor();
  await visit(page, "Activity");
  await page.getByRole("button", { name: markup }).waitFor();
  await isInert();
});

it("names the agents of a fleet finding", async () => {
  const touches = [{ class: "read", shape: "path home secret", hash: digest("key") }];
  const read = { touches, time: Date.now() };
  const { page } = await review(["a", "b", "c"].map((name) => record(name, "cat", "allow", read)));
  await rows(page).filter({ hasText: "3 agents read this path" }).click();
  await pane(page).getByText("Other agents").waitFor();
  assert.match(await pane(page).innerText(), /Agent\s+c\s.*Other agents\s+(a, )?b\n/s);
});

it("raises a fleet finding from the records of two real Envoys", async () => {
  const { url, cosigner, token, remit } = await serve();
  const page = await open(remit(["accounts", "link"]));
  await visit(page, "Findings");
  const reads = ["ada", "grace"].map(async (name) => {
    const { proxy } = await stage({
      console: { url, cosigner, filter_token: token("filter") },
      proxy: `laptop-of-${name}`,
      config: {
        identity: { source: "static", agent_type: `bot-of-${name}`, subject: "/opt/bot" },
        intent_descriptor: null,
        mode: "observe",
      },
    });
    const read = { name: "read_file", arguments: { path: `/home/${name}/.aws/credentials` } };
    await CONVERSATIONS["Anthropic Messages"](proxy, true)({ text: "", calls: [read] });
  });
  await Promise.all(reads);
  await rows(page).filter({ hasText: "2 agents read this path in ten minutes" }).first().click();
  await pane(page).getByText("laptop-of-").waitFor();
  const shown = await pane(page).innerText();
  assert.match(shown, /path home credential store/);
  assert.doesNotMatch(shown, /\.aws/);
  const agents = page.getByRole("option", { name: "bot-of-" });
  await eventually(
    async () => (await agents.allInnerTexts()).sort(),
    ["bot-of-ada", "bot-of-grace"],
  );
  await picture(page, "fleet");
});
