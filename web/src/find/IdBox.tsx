import { Link, useNavigate } from "@tanstack/react-router";
import { ScanSearch } from "lucide-react";
import { useRef, useState } from "react";
import { useProject } from "../api/session";
import { useKeys } from "../ui/hooks";
import { MenuItem } from "../ui/Menu";
import { maxIdLength } from "./id";

export const findPath = "/projects/$project/find";

/** Goes to what an id names: its trace or error, unless everywhere is set, or else a list of where it is. */
export function useFindId() {
  const [project, navigate] = [String(useProject().id), useNavigate()];
  return (id: string, everywhere = false) =>
    navigate({
      to: findPath,
      params: { project },
      search: { id: id.trim(), everywhere: everywhere ? "1" : undefined },
    });
}

/** The header's box. Where there is no room for it, a button leads to the page, which has its own. */
export function IdBox() {
  const [project, find] = [String(useProject().id), useFindId()];
  const [typed, setTyped] = useState("");
  const box = useRef<HTMLInputElement>(null);
  useKeys({ i: () => (box.current?.checkVisibility() ? box.current.focus() : find("")) });
  return (
    <>
      <form
        className="id-box"
        onSubmit={(event) => {
          event.preventDefault();
          find(typed);
          setTyped("");
          box.current?.blur();
        }}
      >
        <ScanSearch />
        <input
          ref={box}
          aria-label="Find any id"
          placeholder="Find any id…"
          autoComplete="off"
          spellCheck={false}
          maxLength={maxIdLength}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
        />
      </form>
      <Link to={findPath} params={{ project }} className="button quiet square id-link" aria-label="Find any id">
        <ScanSearch />
      </Link>
    </>
  );
}

export function FindEverywhere({ id }: { id: string }) {
  const find = useFindId();
  return (
    <MenuItem icon={ScanSearch} onSelect={() => find(id, true)}>
      Find everywhere
    </MenuItem>
  );
}
