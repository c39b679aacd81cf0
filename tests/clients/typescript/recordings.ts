// Reads replies with the official SDKs for ../recordings, which does the comparing.
// A line in names a dialect and a base URL; a line out is what each way of reading gave.

import { createInterface } from "node:readline";
import { anthropic, gemini, openai } from "./clients.ts";

type Values = Iterable<unknown> | AsyncIterable<unknown>;
type Way = (url: string) => Promise<Values>;

const messages = [{ role: "user" as const, content: "Hello" }];
const chat = { model: "recorded", messages };
const claude = { ...chat, max_tokens: 1024 };
const response = { model: "recorded", input: "Hello" };
const content = { model: "recorded", contents: "Hello" };

const DIALECTS: Record<string, { whole: Way } & Record<string, Way>> = {
  anthropic: {
    whole: async (url) => [await anthropic(url).beta.messages.create(claude)],
    helper: async (url) => [await anthropic(url).beta.messages.stream(claude).finalMessage()],
    events: (url) => anthropic(url).beta.messages.create({ ...claude, stream: true }),
  },
  gemini: {
    whole: async (url) => [await gemini(url).models.generateContent(content)],
    events: (url) => gemini(url).models.generateContentStream(content),
  },
  "openai-chat": {
    whole: async (url) => [await openai(url).chat.completions.create(chat)],
    helper: async (url) => [await openai(url).chat.completions.stream(chat).finalChatCompletion()],
    events: (url) => openai(url).chat.completions.create({ ...chat, stream: true }),
  },
  "openai-responses": {
    whole: async (url) => [await openai(url).responses.create(response)],
    helper: async (url) => [await openai(url).responses.stream(response).finalResponse()],
    events: (url) => openai(url).responses.create({ ...response, stream: true }),
  },
};

async function attempt(way: Way, url: string) {
  const values = [];
  try {
    for await (const value of await way(url)) values.push(value);
    return { values, error: null };
  } catch (error) {
    return { values, error: { kind: (error as Error).constructor.name, message: String(error) } };
  }
}

for await (const line of createInterface(process.stdin)) {
  const { dialect, streamed, url } = JSON.parse(line);
  const { whole, ...streaming } = DIALECTS[dialect];
  const results: Record<string, unknown> = {};
  for (const [name, way] of Object.entries(streamed ? streaming : { whole })) {
    results[name] = await attempt(way, url);
  }
  console.log(JSON.stringify(results));
}
