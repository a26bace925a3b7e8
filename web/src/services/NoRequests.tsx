import { SearchX } from "lucide-react";
import { NothingYet } from "../explore/NoEvents";
import { dateText, zonePreference } from "../time/format";
import { day } from "../time/range";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { type Page, useFigures } from "./page";

// As far back as rollups are kept by default.
const everything = { from: "now-400d", to: "now", by: "none", percentiles: false };

/** Says why there are no figures, and offers the way on. */
export function NoRequests({ page, search }: { page: Page; search: string }) {
  const { state, update, goTo, refresh } = page;
  const zone = zonePreference.use();
  const { project, q } = page.select(search);
  const any = useFigures({ ...everything, project, category: "all" }, { gcTime: 0 });
  const days = useFigures({ ...everything, project, q, step: "1d" }, { gcTime: 0 });
  const newest = Date.parse(days.data?.rows.findLast(({ count }) => count > 0)?.time ?? "");
  const lookAgain = () => {
    any.refetch();
    refresh();
  };
  return (
    <Loaded query={any} lines={8}>
      {({ rows }) =>
        rows.every(({ count }) => count === 0) ? (
          <NothingYet signal="spans" onShow={lookAgain} />
        ) : (
          <Empty icon={SearchX} title="No request matches in this time range">
            {days.isSuccess && (
              <p>
                {newest
                  ? `The newest match is from ${dateText(newest, zone)}.`
                  : "Nothing matches at any other time either."}
              </p>
            )}
            <div className="row wrap">
              {newest > 0 && (
                <Button look="primary" onClick={() => goTo({ from: newest, to: newest + day })}>
                  Go to that day
                </Button>
              )}
              {page.q && <Button onClick={() => update({ q: undefined })}>Clear the search</Button>}
              {state.env && <Button onClick={() => update({ env: undefined })}>Show all environments</Button>}
            </div>
          </Empty>
        )
      }
    </Loaded>
  );
}
