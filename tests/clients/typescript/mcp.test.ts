// The official MCP client through real Envoy, on both HTTP transports.

import assert from "node:assert/strict";
import { afterEach, beforeEach, describe, it } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { type Call, ISSUE, ISSUE_ELSEWHERE, READ, WRITE } from "./calls.ts";
import { stage } from "./stage.ts";

const { proxy, upstream } = await stage();

const TRANSPORTS = {
  "streamable HTTP": () => new StreamableHTTPClientTransport(new URL("/mcp", proxy)),
  "2024's HTTP+SSE": () => new SSEClientTransport(new URL("/sse", proxy)),
};

async function everyReceivedCall() {
  return (await (await fetch(`${upstream}/received-calls`)).json()) as Call[];
}

for (const [name, transport] of Object.entries(TRANSPORTS)) {
  describe(`MCP over ${name}`, () => {
    let client: Client;
    let earlier: number;

    beforeEach(async () => {
      client = new Client({ name: "remit-client-tests", version: "1" });
      await client.connect(transport());
      earlier = (await everyReceivedCall()).length;
    });
    afterEach(() => client.close());

    async function send(call: Call) {
      const { isError, content } = CallToolResultSchema.parse(await client.callTool({ ...call }));
      return {
        isError,
        text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
      };
    }

    async function assertOnlyServed(call: Call) {
      assert.deepEqual(await send(call), { isError: false, text: `The server took ${call.name}.` });
      assert.deepEqual((await everyReceivedCall()).slice(earlier), [call]);
    }

    it("lists the tools", async () => {
      const { tools } = await client.listTools();
      assert(tools.some((tool) => tool.name === WRITE.name));
    });

    it("sends an allowed call intact", () => assertOnlyServed(ISSUE));

    it("gets a tool error for a refused call, which never reaches the server", async () => {
      const { isError, text } = await send(WRITE);
      assert.equal(isError, true);
      assert.match(text, /^\[remit\].*write_file/);
      await assertOnlyServed(READ);
    });

    it("throws on a killed call, which never reaches the server", async () => {
      await assert.rejects(send(ISSUE_ELSEWHERE), {
        name: "McpError",
        message: /\[remit\].*create_issue/,
      });
      await assertOnlyServed(READ);
    });
  });
}
