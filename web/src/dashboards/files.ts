import { saveJson } from "../api/client";
import { isComposite } from "../api/json";
import type { Draft } from "./model";
import { draftOf } from "./useEditing";

export const exportFile = (draft: Draft) => saveJson(draftOf(draft), `${draft.name}.json`);

/** Reads an exported dashboard. The server checks the rest. */
export function parseFile(text: string): Draft {
  let content: unknown;
  try {
    content = JSON.parse(text.trim());
  } catch (cause) {
    throw new Error(`this is not JSON: ${(cause as Error).message}`);
  }
  if (!isComposite(content) || Array.isArray(content))
    throw new Error("this must be one dashboard, as an export gives it");
  if ("schemaVersion" in content)
    throw new Error(
      "this is a dashboard of Grafana's; to keep using it, add Plimsoll to Grafana as a Prometheus data source",
    );
  const { key, ...draft } = content; // that of a built-in one
  return draft as Draft;
}
