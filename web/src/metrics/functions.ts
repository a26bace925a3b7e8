// PromQL's own words, each with what completion says of it.

export const keywords = {
  by: "Keeps only these labels",
  without: "Keeps all labels but these",
  on: "Pairs series by these labels alone",
  ignoring: "Pairs series by all labels but these",
  group_left: "Pairs many series on the left with one on the right",
  group_right: "Pairs many series on the right with one on the left",
  and: "The series on the left that have a partner on the right",
  or: "The series on the left, and those on the right that have no partner",
  unless: "The series on the left that have no partner on the right",
  offset: "Looks this much earlier",
  bool: "Makes a comparison give 0 or 1, and drop nothing",
};

type Words = Record<string, [parameters: string, meaning: string]>;

export const aggregations: Words = {
  sum: ["series", "adds them up"],
  avg: ["series", "their mean"],
  min: ["series", "their lowest value"],
  max: ["series", "their highest value"],
  count: ["series", "how many there are"],
  topk: ["k, series", "the k with the highest values"],
  bottomk: ["k, series", "the k with the lowest values"],
  quantile: ["0.95, series", "that quantile of their values"],
  stddev: ["series", "their standard deviation"],
  stdvar: ["series", "their variance"],
  group: ["series", "1 for each group that has any"],
  count_values: ['"label", series', "how many have each value"],
};

const alike = (parameters: string, meanings: Record<string, string>): Words =>
  Object.fromEntries(Object.entries(meanings).map(([name, meaning]) => [name, [parameters, meaning]]));

const trigonometric = ["sin", "cos", "tan"].flatMap((name) => [name, `a${name}`, `${name}h`, `a${name}h`]);

export const functions: Words = {
  ...alike("counter[5m]", {
    rate: "its growth per second, allowing for restarts",
    irate: "its growth per second between the last two samples",
    increase: "its growth in the window, allowing for restarts",
    resets: "how often it started again",
  }),
  ...alike("gauge[5m]", {
    delta: "its change over the window",
    idelta: "its change between the last two samples",
    deriv: "its slope per second",
    changes: "how often its value changed",
  }),
  predict_linear: ["gauge[1h], seconds", "its value that much later, if the trend holds"],
  histogram_quantile: ["0.95, histogram", "that quantile; classic buckets need their le label"],
  histogram_fraction: ["lower, upper, histogram", "the share of observations between two bounds"],
  ...alike("histogram", {
    histogram_avg: "the mean observation of a native histogram",
    histogram_count: "the number of observations in a native histogram",
    histogram_sum: "the sum of the observations in a native histogram",
    histogram_stddev: "the standard deviation of a native histogram",
    histogram_stdvar: "the variance of a native histogram",
  }),
  ...alike("series[5m]", {
    avg_over_time: "the mean of each one's samples",
    min_over_time: "each one's lowest sample",
    max_over_time: "each one's highest sample",
    sum_over_time: "the sum of each one's samples",
    count_over_time: "how many samples each has",
    first_over_time: "each one's oldest sample",
    last_over_time: "each one's newest sample",
    stddev_over_time: "the standard deviation of each one's samples",
    stdvar_over_time: "the variance of each one's samples",
    present_over_time: "1 for each that has a sample",
    absent_over_time: "1 if there is no sample at all",
  }),
  quantile_over_time: ["0.95, series[5m]", "that quantile of each one's samples"],
  label_replace: ['series, "to", "$1", "from", "(.*)"', "sets a label from part of another"],
  label_join: ['series, "to", "-", "from", …', "sets a label from several others"],
  clamp: ["series, min, max", "keeps values between two bounds"],
  clamp_min: ["series, min", "raises lower values to a bound"],
  clamp_max: ["series, max", "cuts higher values to a bound"],
  round: ["series, multiple", "rounds to the nearest multiple, or whole number"],
  vector: ["number", "a series with that value and no labels"],
  time: ["", "seconds since 1970"],
  pi: ["", "π"],
  ...alike("series", {
    absent: "1 if there is no such series",
    scalar: "the value of the only one, as a number",
    timestamp: "each one's time, in seconds since 1970",
    sort: "lowest first, in a table",
    sort_desc: "highest first, in a table",
    abs: "drops the sign",
    sgn: "the sign, as -1, 0 or 1",
    ceil: "rounds up",
    floor: "rounds down",
    sqrt: "the square root",
    exp: "e to that power",
    ln: "the natural logarithm",
    log2: "the logarithm to base 2",
    log10: "the logarithm to base 10",
    deg: "radians as degrees",
    rad: "degrees as radians",
    ...Object.fromEntries(trigonometric.map((name) => [name, "with angles in radians"])),
  }),
  ...alike("", {
    minute: "0 to 59, in UTC",
    hour: "0 to 23, in UTC",
    day_of_week: "0 for Sunday to 6, in UTC",
    day_of_month: "1 to 31, in UTC",
    day_of_year: "1 to 366, in UTC",
    days_in_month: "28 to 31, in UTC",
    month: "1 to 12, in UTC",
    year: "in UTC",
  }),
};
