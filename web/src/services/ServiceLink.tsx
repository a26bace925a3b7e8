import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useProject } from "../api/session";
import { useCarried } from "../shell/carried";

interface Props {
  service: string;
  className?: string;
  "aria-label"?: string;
  children: ReactNode;
}

/** Leads to a service's page, for the same time and environment. */
export function ServiceLink({ service, ...rest }: Props) {
  const params = { project: String(useProject().id) };
  return <Link to="/projects/$project/service" params={params} search={{ ...useCarried(), service }} {...rest} />;
}
