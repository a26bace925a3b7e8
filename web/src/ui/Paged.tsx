import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Loaded } from "./States";

/** A log that is read a page at a time, newest first. */
export function Paged<Row>(props: {
  query: UseInfiniteQueryResult<InfiniteData<{ rows: Row[] }>>;
  children: (rows: Row[]) => ReactNode;
}) {
  const { query } = props;
  return (
    <>
      <Loaded query={query}>{({ pages }) => props.children(pages.flatMap(({ rows }) => rows))}</Loaded>
      {query.hasNextPage && (
        <Button
          look="quiet"
          className="more-rows"
          aria-busy={query.isFetchingNextPage}
          onClick={() => query.fetchNextPage()}
        >
          Show older ones
        </Button>
      )}
    </>
  );
}
