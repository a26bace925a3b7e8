import type { Message, Part } from "./call";

/** The result of each tool call that has one. Without ids, results answer the latest calls of their name in order. */
export function pairResults(messages: Message[]): Map<Part, Part> {
  const results = new Map<Part, Part>();
  const waiting = new Map<string, Part[]>();
  const keyOf = ({ id, name }: Part) => (id ? `id ${id}` : `name ${name}`);
  for (const { parts } of messages) {
    // Some servers give the calls of every turn the same ids.
    const calls = parts.filter(({ type }) => type === "tool_call");
    for (const call of calls) waiting.set(keyOf(call), []);
    for (const call of calls) waiting.get(keyOf(call))?.push(call);
    for (const part of parts) {
      const call = part.type === "tool_result" && waiting.get(keyOf(part))?.shift();
      if (call) results.set(call, part);
    }
  }
  return results;
}
