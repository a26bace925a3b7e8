import { useQuery } from "@tanstack/react-query";
import { read } from "../../api/queries";
import { useProject } from "../../api/session";
import { Loaded } from "../../ui/States";
import { Exchange } from "./CallDetails";

/** What was said in a span, whether or not it is a call. */
export function SpanContent(span: Record<"trace_id" | "span_id" | "time", string>) {
  const query = useQuery(
    read("/projects/{project}/llm/bodies/{trace_id}/{span_id}", { project: useProject().id, ...span }),
  );
  return <Loaded query={query}>{(content) => <Exchange {...content} time={span.time} />}</Loaded>;
}
