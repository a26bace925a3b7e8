import { type Snippet, sdkVariables } from "./snippets";

const lead = (provider: string, more = "") =>
  `Change the base URL. Your own ${provider} key passes through, and is never stored. The other headers are optional tags. ${more}`;

const headers = (key: string) => [
  ["X-Plimsoll-Key", key],
  ["X-Plimsoll-Prompt", "greeting"],
  ["X-Plimsoll-Customer", "acme"],
];

const curlHeaders = (key: string) =>
  [...headers(key), ["Content-Type", "application/json"]]
    .map(([name, value]) => `  -H '${name}: ${value}' \\`)
    .join("\n");

/** The same text is a dictionary in Python and an object in JavaScript. */
const headerMap = (key: string, indent: string, step: string) =>
  `{\n${headers(key)
    .map(([name, value]) => `${indent}${step}"${name}": "${value}",\n`)
    .join("")}${indent}}`;

const hello = '[{"role": "user", "content": "Hello"}]';

const pythonClient = (library: string, client: string, base: string, key: string) => `from ${library} import ${client}

client = ${client}(
    base_url="${base}",
    default_headers=${headerMap(key, "    ", "    ")},
)`;

const nodeClient = (library: string, client: string, base: string, key: string) => `import ${client} from "${library}";

const client = new ${client}({
  baseURL: "${base}",
  defaultHeaders: ${headerMap(key, "  ", "  ")},
});`;

export const llmSnippets = {
  openai: {
    title: "OpenAI",
    lead: lead("OpenAI", "For a compatible server, add it as a provider in Settings."),
    code: {
      curl: (url, key) => `curl ${url}/llm/openai/v1/chat/completions \\
  -H "Authorization: Bearer $OPENAI_API_KEY" \\
${curlHeaders(key)}
  -d '{"model": "gpt-5-mini", "messages": ${hello}}'`,
      Python: (url, key) => `${pythonClient("openai", "OpenAI", `${url}/llm/openai/v1`, key)}
print(client.responses.create(model="gpt-5-mini", input="Hello").output_text)`,
      "Node.js": (url, key) => `${nodeClient("openai", "OpenAI", `${url}/llm/openai/v1`, key)}
const reply = await client.responses.create({ model: "gpt-5-mini", input: "Hello" });
console.log(reply.output_text);`,
    },
  },
  anthropic: {
    title: "Anthropic",
    lead: lead("Anthropic"),
    code: {
      curl: (url, key) => `curl ${url}/llm/anthropic/v1/messages \\
  -H "x-api-key: $ANTHROPIC_API_KEY" \\
  -H 'anthropic-version: 2023-06-01' \\
${curlHeaders(key)}
  -d '{"model": "claude-haiku-4-5", "max_tokens": 100, "messages": ${hello}}'`,
      Python: (url, key) => `${pythonClient("anthropic", "Anthropic", `${url}/llm/anthropic`, key)}
messages = ${hello}
print(client.messages.create(model="claude-haiku-4-5", max_tokens=100, messages=messages).content)`,
      "Node.js": (url, key) => `${nodeClient("@anthropic-ai/sdk", "Anthropic", `${url}/llm/anthropic`, key)}
const messages = [{ role: "user", content: "Hello" }];
const reply = await client.messages.create({ model: "claude-haiku-4-5", max_tokens: 100, messages });
console.log(reply.content);`,
    },
  },
  gemini: {
    title: "Gemini",
    lead: lead("Gemini"),
    code: {
      curl: (url, key) => `curl ${url}/llm/gemini/v1beta/models/gemini-2.5-flash:generateContent \\
  -H "x-goog-api-key: $GEMINI_API_KEY" \\
${curlHeaders(key)}
  -d '{"contents": [{"parts": [{"text": "Hello"}]}]}'`,
      Python: (url, key) => `from google import genai

client = genai.Client(http_options={
    "base_url": "${url}/llm/gemini",
    "headers": ${headerMap(key, "    ", "    ")},
})
print(client.models.generate_content(model="gemini-2.5-flash", contents="Hello").text)`,
      "Node.js": (url, key) => `import { GoogleGenAI } from "@google/genai";

const client = new GoogleGenAI({
  httpOptions: {
    baseUrl: "${url}/llm/gemini",
    headers: ${headerMap(key, "    ", "  ")},
  },
});
const reply = await client.models.generateContent({ model: "gemini-2.5-flash", contents: "Hello" });
console.log(reply.text);`,
    },
  },
  sdk: {
    title: "OpenTelemetry",
    lead: "Set these for a program with OpenTelemetry's GenAI instrumentation, OpenInference, OpenLLMetry or the Vercel AI SDK. Its spans become calls, with no proxy. OpenTelemetry's own records what was said only if the last is set.",
    code: (url, key) => `${sdkVariables("TRACES")(url, key)}
export OTEL_LOGS_EXPORTER=otlp
export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true`,
  },
} satisfies Record<string, Snippet>;
