import { ChevronDown, ChevronUp, Link2, X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../ui/Button";
import { copy } from "../ui/Copy";

interface Props {
  label: string;
  heading: ReactNode;
  /** The address that opens it again, if it has one. */
  link?: string;
  previous?: () => void;
  next?: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** The frame of what is open beside a list. */
export function SidePanel({ label, heading, link, previous, next, onClose, children }: Props) {
  return (
    <aside className="detail" aria-label={label}>
      <div className="detail-head">
        <div className="row wrap">{heading}</div>
        <div className="row push">
          {(previous || next) && (
            <>
              <IconButton icon={ChevronUp} label="Previous (k)" disabled={!previous} onClick={previous} />
              <IconButton icon={ChevronDown} label="Next (j)" disabled={!next} onClick={next} />
            </>
          )}
          {link && <IconButton icon={Link2} label="Copy a link to it" onClick={() => copy(link, "Link copied")} />}
          <IconButton icon={X} label="Close (Esc)" onClick={onClose} />
        </div>
      </div>
      {children}
    </aside>
  );
}
