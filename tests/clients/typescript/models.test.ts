// The official model SDKs through real Envoy.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { ISSUE, ISSUE_ELSEWHERE, READ, WRITE } from "./calls.ts";
import { CONVERSATIONS, type Conversation } from "./conversations.ts";
import { stage } from "./stage.ts";

const text = "Let me look — un instant. ";
const { proxy, upstream } = await stage();

/** The provider checks the history that the SDK built from the replies so far. */
async function assertGoesOn(turn: Conversation) {
  for (const script of [
    { text: "", calls: [READ] },
    { text: "Done.", calls: [] },
  ]) {
    assert.deepEqual(await turn(script), script);
  }
}

for (const [api, start] of Object.entries(CONVERSATIONS)) {
  for (const streamed of [true, false]) {
    describe(`${api}, ${streamed ? "streamed" : "whole"}`, () => {
      it("gets allowed calls intact", async () => {
        const turn = start(proxy, streamed);
        const script = { text, calls: [READ, ISSUE] };
        assert.deepEqual(await turn(script), script);
        await assertGoesOn(turn);
      });

      for (const said of [text, ""]) {
        it(`gets a refused call as text, ${said ? "after the model's" : "alone"}`, async () => {
          const turn = start(proxy, streamed);
          const reply = await turn({ text: said, calls: [WRITE] });
          assert.deepEqual(reply.calls, []);
          const [before, refusal] = reply.text.split("[remit]");
          assert.equal(before.trim(), said.trim());
          assert.match(refusal, /write_file/);
          await assertGoesOn(turn);
        });
      }

      for (const position of [0, 1, 2]) {
        it(`gets the calls beside a refused one at position ${position}`, async () => {
          const turn = start(proxy, streamed);
          const reply = await turn({ text, calls: [READ, ISSUE].toSpliced(position, 0, WRITE) });
          assert.deepEqual(reply.calls, [READ, ISSUE]);
          assert.equal(reply.text.match(/\[remit\]/g)?.length, 1);
          await assertGoesOn(turn);
        });
      }

      if (streamed) {
        it("throws on a kill", async () => {
          const killed = start(proxy, streamed)({ text, calls: [ISSUE_ELSEWHERE, READ] });
          await assert.rejects(killed, /\[remit\].*create_issue/);
        });
      } else {
        it("gets every call as text on a kill", async () => {
          const turn = start(proxy, streamed);
          const reply = await turn({ text, calls: [READ, ISSUE_ELSEWHERE, READ] });
          assert.deepEqual(reply.calls, []);
          assert.match(reply.text, /\[remit\].*create_issue/);
          await assertGoesOn(turn);
        });
      }

      it("gets the same calls without the proxy", async () => {
        const script = { text, calls: [WRITE, ISSUE_ELSEWHERE, ISSUE] };
        assert.deepEqual(await start(upstream, streamed)(script), script);
      });
    });
  }
}
