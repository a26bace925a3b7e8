import { SearchX } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Problem } from "../api/client";
import { useProject } from "../api/session";
import { Empty, Loaded } from "./States";

type Props<Data> = ComponentProps<typeof Loaded<Data>> & { noun: string; wayOn?: ReactNode };

/** The states of a read of one thing, which may not be there. */
export function Found<Data>({ noun, wayOn, ...loaded }: Props<Data>) {
  const { services } = useProject();
  const { error } = loaded.query;
  if (!(error instanceof Problem && error.status === 404)) return <Loaded lines={12} {...loaded} />;
  return (
    <Empty icon={SearchX} title={`No such ${noun} here`}>
      <p>
        It may be older than the project keeps, or belong to another project
        {services && " or to a service that you do not see"}.
      </p>
      {wayOn}
    </Empty>
  );
}
