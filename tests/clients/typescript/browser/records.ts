// Invented decision records, and a console that has taken them.

import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { serve } from "./console.ts";

export const digest = (text: string) =>
  createHash("sha256").update(text).digest("hex").slice(0, 16);

/** A call by the agent of this name, which has one session. */
export const record = (agent: string, tool: string, verb: string, changes: object = {}) => ({
  ...{ id: randomUUID(), time: Date.now(), via: "anthropic", stage: "drift", enforced: true },
  ...{ tool, verb, session: digest(agent), reasons: verb === "allow" ? [] : ["undeclared_tool"] },
  identity: { id: digest(agent), type: agent, subject: `/opt/${agent}` },
  ...changes,
});

export async function triage() {
  const { url, token, remit } = await serve();
  const request = async (path: string, holder: string, init: RequestInit = {}) => {
    const headers = {
      authorization: `Bearer ${token(holder)}`,
      "content-type": "application/json",
    };
    const answer = await fetch(url + path, { headers, ...init });
    assert.equal(answer.status, 200, path);
    return answer.json();
  };
  const api = (path: string, body?: object) =>
    request(`/api/v1${path}`, "admin", body && { method: "PUT", body: JSON.stringify(body) });

  /** Returns once they are analysed. */
  async function send(...records: object[]) {
    const body = records.map((it) => JSON.stringify(it)).join("\n");
    await request("/filter/v1/records?source=pod-1", "filter", { method: "POST", body });
    while ((await api("/triage")).waiting > 0) await setTimeout(50);
  }
  return { api, send, link: () => remit(["accounts", "link"]) };
}
