// `remit serve` in a scratch folder, which lasts until the test that starts it ends, or else the file's.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

const { REMIT = "" } = process.env;

export async function serve(...flags: string[]) {
  const cwd = mkdtempSync(join(tmpdir(), "remit-"));
  const server = spawn(REMIT, ["serve", "--json", "--listen", "127.0.0.1:0", ...flags], { cwd });
  after(async () => {
    if (server.kill()) await once(server, "exit");
    rmSync(cwd, { recursive: true });
  });
  const first = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  const { url, cosigner }: Record<string, string> = JSON.parse(first.value);
  assert(url, first.value);

  const remit = (words: string[], env = {}) =>
    execFileSync(REMIT, words, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  const token = (name: string) => readFileSync(join(cwd, `.remit/${name}-token`), "utf8").trim();
  return { url, cosigner, remit, token };
}
