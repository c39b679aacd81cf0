// The official model clients, each with a dummy key, an explicit base URL and no retries.

import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

const apiKey = "dummy";
const timeout = 30_000;
const options = { apiKey, timeout, maxRetries: 0, logLevel: "off" } as const;

export const anthropic = (url: string) => new Anthropic({ baseURL: url, ...options });

export const openai = (url: string) => new OpenAI({ baseURL: `${url}/v1`, ...options });

export const gemini = (url: string) =>
  new GoogleGenAI({ vertexai: false, apiKey, httpOptions: { baseUrl: url, timeout } });
