import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./Button";

/** Something that was chosen, with the button that takes it away. */
export function Chip({ removal, onRemove, children }: { removal: string; onRemove: () => void; children: ReactNode }) {
  return (
    <span className="chip">
      <span className="ellipsis">{children}</span>
      <IconButton icon={X} label={removal} className="small" onClick={onRemove} />
    </span>
  );
}
