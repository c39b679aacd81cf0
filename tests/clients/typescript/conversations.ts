// Each official model SDK behind one interface. History is built from what the SDK itself read.

import { randomUUID } from "node:crypto";
import type { MessageParam } from "@anthropic-ai/sdk/resources";
import type { PartListUnion } from "@google/genai";
import type { ChatCompletionMessageParam } from "openai/resources";
import type { Response, ResponseInputItem } from "openai/resources/responses/responses";
import { type Call, ISSUE, READ, WRITE } from "./calls.ts";
import { anthropic, gemini, openai } from "./clients.ts";

export interface Turn {
  text: string;
  calls: Call[];
}

/** Has the model say `script`, and gives what arrived. The next turn answers that. */
export type Conversation = (script: Turn) => Promise<Turn>;

type Start = (url: string, streamed: boolean) => Conversation;

const model = "scripted";
const names = [READ, ISSUE, WRITE].map((call) => call.name);
const schema = { type: "object" } as const;
const GO_ON = { role: "user", content: "Go on." } as const;

// The first turn names the session, so no test inherits another's drift.
const opening = () => ({ role: "user" as const, content: `Audit this project (${randomUUID()}).` });

const messagesApi: Start = (url, streamed) => {
  const api = anthropic(url).messages;
  const tools = names.map((name) => ({ name, input_schema: schema }));
  const messages: MessageParam[] = [opening()];
  return async (script) => {
    const request = { model, max_tokens: 1024, tools, messages, script };
    const { content } = await (streamed ? api.stream(request).finalMessage() : api.create(request));
    const uses = content.filter((block) => block.type === "tool_use");
    const results = uses.map(({ id }) => ({
      type: "tool_result" as const,
      tool_use_id: id,
      content: "ok",
    }));
    messages.push(
      { role: "assistant", content },
      uses.length ? { role: "user", content: results } : GO_ON,
    );
    return {
      text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
      calls: uses.map(({ name, input }) => ({ name, arguments: input as Call["arguments"] })),
    };
  };
};

const chatApi: Start = (url, streamed) => {
  const api = openai(url).chat.completions;
  const tools = names.map((name) => ({
    type: "function" as const,
    function: { name, parameters: schema },
  }));
  const messages: ChatCompletionMessageParam[] = [opening()];
  return async (script) => {
    const request = { model, tools, messages, script };
    const reply = await (streamed
      ? api.stream(request).finalChatCompletion()
      : api.create(request));
    const { message } = reply.choices[0];
    const uses = (message.tool_calls ?? []).filter((use) => use.type === "function");
    const results = uses.map(({ id }) => ({
      role: "tool" as const,
      tool_call_id: id,
      content: "ok",
    }));
    messages.push(message, ...(uses.length ? results : [GO_ON]));
    return { text: message.content ?? "", calls: uses.map((use) => decoded(use.function)) };
  };
};

/** The history is either `stored` by the provider, or sent again with each request. */
const responsesApi =
  (stored: boolean): Start =>
  (url, streamed) => {
    const api = openai(url).responses;
    const tools = names.map((name) => ({
      type: "function" as const,
      name,
      parameters: schema,
      strict: false,
    }));
    let input: ResponseInputItem[] = [opening()];
    let previous: string | undefined;
    return async (script) => {
      const request = { model, tools, input, previous_response_id: previous, script };
      const reply: Response = await (streamed
        ? api.stream(request).finalResponse()
        : api.create(request));
      const uses = reply.output.filter((item) => item.type === "function_call");
      const results = uses.map(({ call_id }) => ({
        type: "function_call_output" as const,
        call_id,
        output: "ok",
      }));
      const history = stored ? [] : [...input, ...(reply.output as ResponseInputItem[])];
      input = [...history, ...(uses.length ? results : [GO_ON])];
      previous = stored ? reply.id : undefined;
      return { text: reply.output_text, calls: uses.map(decoded) };
    };
  };

const geminiApi: Start = (url, streamed) => {
  const chat = gemini(url).chats.create({ model });
  const tools = [{ functionDeclarations: names.map((name) => ({ name })) }];
  let message: PartListUnion = opening().content;
  return async (script) => {
    const request = { message, config: { tools, httpOptions: { extraBody: { script } } } };
    const chunks = streamed
      ? await chat.sendMessageStream(request)
      : [await chat.sendMessage(request)];
    const parts = [];
    for await (const chunk of chunks) parts.push(...(chunk.candidates?.[0].content?.parts ?? []));
    const uses = parts.flatMap((part) => part.functionCall ?? []);
    const results = uses.map(({ id, name }) => ({
      functionResponse: { id, name, response: { output: "ok" } },
    }));
    message = uses.length ? results : GO_ON.content;
    return {
      text: parts.map((part) => part.text ?? "").join(""),
      calls: uses.map(({ name = "", args = {} }) => ({ name, arguments: args })),
    };
  };
};

function decoded(use: { name: string; arguments: string }): Call {
  return { name: use.name, arguments: JSON.parse(use.arguments) };
}

export const CONVERSATIONS: Record<string, Start> = {
  "Anthropic Messages": messagesApi,
  "Chat Completions": chatApi,
  Responses: responsesApi(false),
  "Responses with previous_response_id": responsesApi(true),
  Gemini: geminiApi,
};
