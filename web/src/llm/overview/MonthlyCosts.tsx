import { Download } from "lucide-react";
import { download, urlOf } from "../../api/client";
import { useProject } from "../../api/session";
import { now } from "../../time/clock";
import { parseTyped, wallClock, zonePreference } from "../../time/format";
import { Button } from "../../ui/Button";
import { useFormDialog } from "../../ui/Dialog";
import { Select } from "../../ui/Form";

const offeredMonths = 13;

const monthName = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });

/** The first day of a month so many after another, both as 2027-01-01. */
function monthAfter(first: string, months: number): string {
  const date = new Date(first);
  date.setUTCMonth(date.getUTCMonth() + months);
  return date.toISOString().slice(0, 10);
}

/** Downloads what each customer cost in each month. */
export function MonthlyCosts() {
  const project = useProject().id;
  const zone = zonePreference.use();
  const [dialog, openDialog] = useFormDialog();

  const ask = () => {
    const current = `${wallClock(now(), zone).slice(0, 7)}-01`;
    const firsts = Array.from({ length: offeredMonths }, (_, ago) => monthAfter(current, -ago));
    const months = Object.fromEntries(firsts.map((first) => [first, monthName.format(new Date(first))]));
    const time_zone = zone === "utc" ? "UTC" : Intl.DateTimeFormat().resolvedOptions().timeZone;
    const instant = (day: string) => new Date(parseTyped(day, zone)).toISOString();
    openDialog({
      title: "Monthly cost per customer",
      submit: "Download",
      local: true,
      children: (
        <>
          <p>A CSV file of all the project's calls, whatever the search. Its months are those of {time_zone}.</p>
          <Select label="From" name="from" options={months} defaultValue={firsts[1]} />
          <Select label="To the end of" name="to" options={months} />
        </>
      ),
      onSubmit({ from = "", to = "" }) {
        if (from > to) throw new Error("the first month must not come after the last");
        const range = { from: instant(from), to: instant(monthAfter(to, 1)) };
        download(urlOf("/projects/{project}/llm/monthly-costs", { project, ...range, time_zone }));
      },
    });
  };
  return (
    <>
      <Button icon={Download} look="quiet" onClick={ask}>
        <span className="not-on-phone">Monthly costs</span>
      </Button>
      {dialog}
    </>
  );
}
