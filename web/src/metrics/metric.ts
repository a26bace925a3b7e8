export type Metadata = Partial<Record<string, { type: string; help: string }[]>>;

export type Catalogue = Map<string, Metric>;

/** A name that can be queried, with what its sender said of it. */
export interface Metric {
  name: string;
  /** What its own series are. A classic histogram's _count is a counter, and its _bucket has the buckets. */
  type: "counter" | "gauge" | "histogram" | "native histogram" | "summary" | "info";
  help: string;
  /** It is worked out from events, and there in every project. */
  isDerived: boolean;
}

export function describe(name: string, metadata: Metadata): Metric {
  const about = (key: string) => (Object.hasOwn(metadata, key) ? metadata[key]?.[0] : undefined);
  const [, family = name, suffix = ""] = /^(.+)_(bucket|count|sum|total|info)$/.exec(name) ?? [];
  const own = about(name);
  const { help = "", type = "" } = own ?? about(family) ?? {};
  const isStated = own && type !== "unknown";
  return {
    name,
    help,
    type: isStated ? statedType(type, suffix) : typeBySuffix(suffix),
    isDerived: name.startsWith("plimsoll:"),
  };
}

function statedType(type: string, suffix: string): Metric["type"] {
  // Remote write 2.0 describes each series of a family under the series' own name.
  if (type === "histogram") return suffix ? typeBySuffix(suffix) : "native histogram";
  if (type === "summary") return suffix ? typeBySuffix(suffix) : type;
  return type === "counter" || type === "info" ? type : suffix === "info" ? "info" : "gauge";
}

function typeBySuffix(suffix: string): Metric["type"] {
  if (suffix === "bucket") return "histogram";
  return suffix === "info" ? "info" : suffix ? "counter" : "gauge";
}

/** The metrics with every word of a filter in their name or help. A histogram's sum and count come only when asked for. */
export function matching(catalogue: Catalogue, filter = ""): Metric[] {
  // OpenTelemetry's names have dots, where they have underscores here.
  const plain = (text: string) => text.toLowerCase().replaceAll(".", "_");
  const words = plain(filter).split(/\s+/);
  const isPart = (name: string) => /_(sum|count)$/.test(name) && catalogue.has(name.replace(/[a-z]+$/, "bucket"));
  const wantsParts = /(sum|count)\s*$/i.test(filter);
  const has = (text: string) => words.every((word) => text.includes(word));
  const found: { metric: Metric; rank: number }[] = [];
  for (const metric of catalogue.values()) {
    const name = plain(metric.name);
    const isNamed = has(name);
    if ((isNamed || has(`${name} ${plain(metric.help)}`)) && (wantsParts || !isPart(metric.name)))
      found.push({ metric, rank: (isNamed ? 0 : 2) + Number(metric.isDerived) });
  }
  return found.sort((one, other) => one.rank - other.rank).map(({ metric }) => metric);
}
