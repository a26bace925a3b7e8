const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))];

/** Quantiles of some times, as the cells of a table. */
export const ms = (values, ...shares) => shares.map((share) => quantile(values, share).toFixed(0)).join(" | ");

/** The median and 99th percentile of some frames' lengths, and how many were dropped. */
export const frameCells = (frames) =>
  `${ms(frames, 0.5, 0.99)} | ${frames.filter((length) => length > 25).length} of ${frames.length}`;

/** Runs in the page: notes when a selector has first matched and the frame after that is painted. */
export function watchFor(selector) {
  window.painted = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector(selector)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { childList: true, subtree: true });
  });
}
