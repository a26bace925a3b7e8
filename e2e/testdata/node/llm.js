// Makes each call in the JSON file that it is given with the provider's own SDK, and prints what came of them.
import { readFileSync } from "node:fs";

import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

// The SDKs would take keys and addresses from these.
for (const name of Object.keys(process.env)) if (/^(OPENAI|ANTHROPIC|GOOGLE|GEMINI)_/.test(name)) delete process.env[name];

const prompt = "Où est mon colis ? 📦";
const messages = [{ role: "user", content: prompt }];

// Each returns a reply, or a stream of them.
const apis = {
  chat: (client, { model, stream, stream_options }) =>
    new OpenAI(client).chat.completions.create({ model, messages, ...(stream && { stream }), ...(stream_options && { stream_options }) }),
  responses: (client, { model, stream }) => new OpenAI(client).responses.create({ model, input: prompt, stream }),
  embeddings: (client, { model }) => new OpenAI(client).embeddings.create({ model, input: prompt }),
  messages: (client, { model, stream }) => new Anthropic(client).messages.create({ model, messages, stream, max_tokens: 1024 }),
  beta: (client, { model, stream }) => new Anthropic(client).beta.messages.create({ model, messages, stream, max_tokens: 1024 }, { query: { beta: true } }),
  gemini: ({ apiKey, baseURL, defaultHeaders, fetch }, { model, stream }) => {
    const { models } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: baseURL, headers: defaultHeaders, fetch } });
    return stream ? models.generateContentStream({ model, contents: prompt }) : models.generateContent({ model, contents: prompt });
  },
};

const loopbackFetch = globalThis.fetch;

async function make(call) {
  const responses = [];
  const fetch = async (url, options) => {
    if (new URL(url).hostname !== "127.0.0.1") throw new Error(`${url} is not on loopback`);
    const response = await loopbackFetch(url, { ...options, signal: null }); // an SDK aborts on an error, and the copy would go too
    const bytes = response.clone().arrayBuffer().catch(() => new ArrayBuffer(0));
    responses.push({ status: response.status, contentType: response.headers.get("content-type"), bytes });
    return response;
  };
  globalThis.fetch = fetch;
  const outcome = { parsed: [] };
  try {
    const reply = await apis[call.api]({ apiKey: call.key, baseURL: call.base, defaultHeaders: call.headers, fetch }, call);
    for await (const { sdkHttpResponse, ...part } of call.stream ? reply : [reply]) outcome.parsed.push(part);
  } catch (error) {
    Object.assign(outcome, { error: error.constructor.name, message: error.message.replace(/path: \/llm\/\w+/, "path: ") });
  }
  const last = responses.at(-1);
  return { ...outcome, ...last, attempts: responses.length, bytes: Buffer.from((await last?.bytes) ?? []).toString("base64") };
}

const outcomes = [];
for (const call of JSON.parse(readFileSync(process.argv[2], "utf8"))) outcomes.push(await make(call));
process.stdout.write(`\noutcomes ${JSON.stringify(outcomes)}`);
