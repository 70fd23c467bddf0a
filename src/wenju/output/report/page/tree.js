// The cluster tree: branches on the left, one row of a list for each leaf.
function treeSection() {
  const { clusters, tree, lowerIsBetter } = summary;
  if (!tree.length) return null;
  const leaves = [];
  for (const stack = [clusters.length + tree.length - 1]; stack.length;) {
    const node = stack.pop();
    if (node < clusters.length) leaves.push(node);
    else stack.push(tree[node - clusters.length][1], tree[node - clusters.length][0]);
  }
  const points = [];
  leaves.forEach((leaf, row) => (points[leaf] = { x: 100, y: row + 0.5 }));
  const [low, high] = extent(tree.map((merge) => merge[2]));
  const branches = tree.map(([left, right, value], merge) => {
    const [a, b] = [points[left], points[right]];
    const closeness = high > low ? (lowerIsBetter ? high - value : value - low) / (high - low) : 0;
    const x = Math.min(2 + 88 * closeness, a.x, b.x);
    points[clusters.length + merge] = { x, y: (a.y + b.y) / 2 };
    return svg(
      "path",
      { d: `M${a.x} ${a.y}H${x}V${b.y}H${b.x}` },
      svg("title", {}, `${t(lowerIsBetter ? "distance" : "similarity")} ${fixed(value)}`),
    );
  });
  return el(
    "div.card",
    {},
    el(
      "div.scroller",
      {},
      el(
        "div.tree",
        { style: { "--rows": leaves.length } },
        svg(
          "svg",
          { viewBox: `0 0 100 ${leaves.length}`, preserveAspectRatio: "none", "aria-hidden": true },
          branches,
        ),
        el(
          "ol",
          {},
          leaves.map((leaf) =>
            el("li", {}, clusterLink(clusters[leaf].id), el("span.count", {}, whole(clusters[leaf].size))),
          ),
        ),
      ),
    ),
  );
}
