import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { Loaded } from "../ui/States";
import { viewsQuery } from "./language";

interface Props {
  project: number;
  onInsert: (name: string) => void;
  onRun: (sql: string) => void;
}

/** The views and their columns. A click on a column types its name. */
export function Schema({ project, onInsert, onRun }: Props) {
  return (
    <Loaded query={useQuery(viewsQuery(project))} lines={7}>
      {(views) =>
        views.map(({ name, about, columns }, index) => (
          <details key={name} className="sql-view" open={index === 0}>
            <summary className="option mono">
              <ChevronRight />
              {name}
            </summary>
            <p className="muted">{about}</p>
            <button
              type="button"
              className="option sql-peek"
              onClick={() => onRun(`SELECT *\nFROM ${name}\nORDER BY time DESC\nLIMIT 100`)}
            >
              Show the newest rows
            </button>
            {columns.map((column) => (
              <button key={column.name} type="button" className="option mono" onClick={() => onInsert(column.name)}>
                {column.name}
                <span className="push muted ellipsis" title={column.type}>
                  {column.type.replace(/^Nullable\((.*)\)$/, "$1?").replace(/\(.*\)/, "")}
                </span>
              </button>
            ))}
          </details>
        ))
      }
    </Loaded>
  );
}
