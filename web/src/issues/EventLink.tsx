import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useProject } from "../api/session";
import { useCarried } from "../shell/carried";

/** Leads to an error on the page of its issue, whichever that is. */
export function EventLink({ id, ...rest }: { id: string; className?: string; title?: string; children: ReactNode }) {
  return (
    <Link
      to="/projects/$project/errors/$event"
      params={{ project: String(useProject().id), event: id }}
      search={useCarried()}
      onClick={(event) => event.stopPropagation()}
      {...rest}
    />
  );
}
