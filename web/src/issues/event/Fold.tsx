import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface Props {
  className: string;
  summary: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
}

/** Content that is rendered only while it is open, since a stack may have a thousand frames. */
export function Fold({ className, summary, startsOpen = false, children }: Props) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <div className={className}>
      <button type="button" className="disclosure" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight />
        {summary}
      </button>
      {isOpen && children}
    </div>
  );
}
