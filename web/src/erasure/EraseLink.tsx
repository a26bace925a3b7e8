import { Link } from "@tanstack/react-router";
import { Eraser } from "lucide-react";
import { useProject } from "../api/session";
import { settingsLink } from "../settings/link";
import type { Query } from "../shell/address";

/** Leads an admin to the erasure form, filled in with what a page shows. */
export function EraseLink({ label, of }: { label: string; of: Query }) {
  const { id, role } = useProject();
  if (role !== "admin") return null;
  return (
    <Link className="button quiet square" title={label} aria-label={label} {...settingsLink(id, "erasure", of)}>
      <Eraser />
    </Link>
  );
}
