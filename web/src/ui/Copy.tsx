import { Copy } from "lucide-react";
import { IconButton } from "./Button";
import { putOnClipboard } from "./clipboard";
import { toast } from "./Toast";

export function copy(text: string, done = "Copied") {
  toast(putOnClipboard(text) ? done : "The browser does not allow copying");
}

/** Text to take elsewhere, such as a command or a secret. */
export function Code({ label, children }: { label: string; children: string }) {
  return (
    <figure className="code" aria-label={label}>
      <pre>{children}</pre>
      <IconButton icon={Copy} label={`Copy ${label}`} onClick={() => copy(children)} />
    </figure>
  );
}
