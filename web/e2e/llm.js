import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test as base, expect } from "./fixtures.js";
import { newTrace, spanId } from "./traces.js";

export const markup = '<img src=x onerror="alert(1)"> **bold** [link](https://example.com)';

const toolCall = {
  role: "assistant",
  content: null,
  tool_calls: [{ id: "call_1", type: "function", function: { name: "track_order", arguments: '{"order":"A17"}' } }],
};

/** What the provider answers: a tool call if it is offered one and has no result yet. */
function answer({ model, messages, tools }) {
  if (model === "gpt-4o") return [429, { error: { type: "rate_limit_error", message: "Slow down" } }];
  const usesTool = tools && messages.at(-1).role !== "tool";
  const message = usesTool ? toolCall : { role: "assistant", content: tools ? `It is in Leeds. ${markup}` : "Fine." };
  const usage = { prompt_tokens: 10_000, prompt_tokens_details: { cached_tokens: 4000 }, completion_tokens: 500 };
  return [
    200,
    { id: "chatcmpl-1", model, choices: [{ message, finish_reason: usesTool ? "tool_calls" : "stop" }], usage },
  ];
}

/** Starts a server on this machine that speaks as OpenAI does. */
async function startUpstream() {
  const server = createServer(async (request, response) => {
    const [status, body] = answer(await json(request));
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from the pattern
  upstream: async ({}, use) => {
    const { url, stop } = await startUpstream();
    await use(url);
    stop();
  },

  /** Calls the upstream through the project's proxy. */
  chatbot: async ({ server, project, upstream }, use) => {
    const api = (method, path, body) => server.api(method, `/projects/${project.id}${path}`, body);
    await api("PUT", "/llm/providers/local", { kind: "openai", base_url: upstream, api_key: "sk-stored" });
    const { key } = await api("POST", "/keys", { name: "helpdesk", spends_llm_credentials: true });
    let sent = 0;
    async function chat(request, tags = {}, headers = {}) {
      const tagged = Object.fromEntries(Object.entries(tags).map(([name, value]) => [`X-Plimsoll-${name}`, value]));
      const response = await fetch(`${server.url}/llm/local/v1/chat/completions`, {
        method: "POST",
        headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json", ...tagged, ...headers },
        body: JSON.stringify({ model: "gpt-4.1", messages: [{ role: "user", content: "How are you?" }], ...request }),
      });
      const id = response.headers.get("X-Plimsoll-Call-Id");
      if (id) sent++;
      return { id, status: response.status, body: await response.json() };
    }
    const count = async () => (await api("GET", "/llm/stats")).rows[0].values.count;
    await use({ api, chat, stored: () => expect.poll(count, { intervals: [100] }).toBe(sent) });
  },
});

/**
 * Five calls. Two of gpt-4.1 are a conversation in a trace, each of $0.018: 6,000 tokens at $2, 4,000 cached at $0.50 and 500
 * written at $8. One of gpt-4.1-mini costs a fifth of that, one is of a model without a price, and one fails.
 */
export async function helpdesk(server, project, { api, chat, stored }) {
  const trace = newTrace(server, project, 1000);
  const tags = { Prompt: "support", "Prompt-Version": "7", Customer: "acme", User: "ada", Conversation: "chat/1 #a" };
  const inTrace = { traceparent: `00-${trace.id}-${spanId(1)}-01` };
  const tools = [{ type: "function", function: { name: "track_order", description: "Finds a parcel." } }];
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "user", content: "Where is my kettle?" },
  ];
  await chat({ messages, tools }, tags, inTrace);
  messages.push(toolCall, { role: "tool", tool_call_id: "call_1", content: '{"depot":"Leeds"}' });
  const { id } = await chat({ messages, tools, temperature: 0.25 }, tags, inTrace);
  await chat({ model: "gpt-4.1-mini" }, { Prompt: "greeting", Customer: "=globex" });
  await chat({ model: "house-8b" }, { Prompt: "moderation", Customer: "acme" });
  await chat({ model: "gpt-4o" }, { Customer: "acme" });

  const ofTool = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "track_order" };
  const attributes = {
    ...ofTool,
    "gen_ai.tool.call.arguments": '{"order":"A17"}',
    "gen_ai.tool.call.result": "on a van",
  };
  await trace.store([
    { id: 1, service: "helpdesk", name: "POST /messages", kind: "server", from: 0, to: 900 },
    { id: 2, parent: 1, service: "helpdesk", name: "execute_tool track_order", from: 300, to: 400, attributes },
  ]);
  await stored();
  await expect.poll(async () => (await api("GET", `/llm/bodies/${trace.id}/${spanId(2)}`)).bodies).toBe("shown");
  return { id, trace, conversation: tags.Conversation };
}
