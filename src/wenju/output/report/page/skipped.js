// What was left out, and why.
function skippedSection() {
  if (!skipped.count) return null;
  return el(
    "div.card",
    {},
    el(
      "p.chips",
      {},
      skipped.reasons.map(([reason, count]) => el("bdi", {}, `${reason} × ${whole(count)}`)),
    ),
    paged(el("ul.skipped"), skipped.rows, 8, ([source, reason]) =>
      el("li", {}, el("bdi", {}, source), el("bdi.reason", {}, reason)),
    ),
    abridged("skipped", skipped.rows.length, skipped.count),
  );
}
