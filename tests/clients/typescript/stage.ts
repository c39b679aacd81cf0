// `remit-demo serve`: Envoy, the module and the audit bot's descriptor, before the scripted servers.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after } from "node:test";

/** Gives the base URLs of the proxy and of the servers behind it, which last until the file's tests end. */
export async function stage(
  changes: object = {},
): Promise<Record<"proxy" | "upstream" | "login_link", string>> {
  const program = process.env.REMIT_DEMO;
  assert(program, "$REMIT_DEMO is not set; run these tests with scripts/test-typescript");
  const server = spawn(program, ["serve", JSON.stringify(changes)]);
  // Read, so that a full pipe never stops the server, but shown only if it does not start.
  const log = server.stderr.toArray();
  after(() => server.stdin.end());
  for await (const line of createInterface(server.stdout)) return JSON.parse(line);
  assert.fail(`remit-demo did not start: ${(await log).join("")}`);
}
