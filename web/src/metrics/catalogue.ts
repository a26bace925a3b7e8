import { queryOptions } from "@tanstack/react-query";
import { eventCaching, queryClient } from "../api/queries";
import type { Range } from "../time/range";
import { describe } from "./metric";
import { labelValuesQuery, metadataQuery } from "./promql";

/** The metrics that a project had within a range, by name. */
export const catalogueQuery = (project: number, range: Range) =>
  queryOptions({
    queryKey: ["events", "catalogue", project, range] as const,
    async queryFn() {
      const [names, metadata] = await Promise.all([
        queryClient.fetchQuery(labelValuesQuery(project, "__name__", range)),
        queryClient.fetchQuery(metadataQuery(project)),
      ]);
      return new Map(names.map((name) => [name, describe(name, metadata)]));
    },
    retry: false, // its parts have retried
    ...eventCaching,
  });
