import { FactList } from "../../ui/FactList";
import { capitalised } from "../../ui/text";
import { exactDollarsText } from "../money";

export type Rates = Record<string, number>;

/** The rates that nearly every model has, each for a million tokens. */
export const usualRates = {
  input_mtok: "Input",
  output_mtok: "Output",
  cache_read_mtok: "Cache read",
  cache_write_mtok: "Cache write",
};

const quantities = {
  _mtok: "",
  _kcount: ", a thousand",
  _kpages: " pages, a thousand",
  _mchars: " characters, a million",
  _hours: ", an hour",
};

function rateName(name: string): string {
  const [suffix = "", words = ""] = Object.entries(quantities).find(([suffix]) => name.endsWith(suffix)) ?? [];
  return capitalised(name.slice(0, name.length - suffix.length).replaceAll("_", " ")) + words;
}

export function RateList({ rates }: { rates: Rates }) {
  const names = new Set([...Object.keys(usualRates), ...Object.keys(rates)]);
  const facts = [...names].map((name) => [rateName(name), rates[name] !== undefined && exactDollarsText(rates[name])]);
  return <FactList facts={Object.fromEntries(facts)} />;
}
