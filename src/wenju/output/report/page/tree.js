// The cluster tree: branches on the left, one row of a list for each leaf, and a scale above.
import { data } from "./data.js";
import { el, svg } from "./dom.js";
import { clusterLink } from "./parts.js";
import { exact, extent, figure, t, ticks, whole } from "./strings.js";

function leavesInOrder(tree, count) {
  const [leaves, stack] = [[], [count + tree.length - 1]];
  while (stack.length) {
    const node = stack.pop();
    if (node < count) leaves.push(node);
    else stack.push(tree[node - count][1], tree[node - count][0]);
  }
  return leaves;
}

export function treeSection() {
  const { clusters, tree, lowerIsBetter } = data.pile.summary;
  if (!tree.length) return null;
  const leaves = leavesInOrder(tree, clusters.length);
  const measure = t(lowerIsBetter ? "distance" : "similarity");
  const [low, high] = extent([0, ...tree.map((merge) => merge[2])]);
  const across = (value) => 5 + (85 * (lowerIsBetter ? high - value : value - low)) / (high - low || 1);
  const points = [];
  for (const [row, leaf] of leaves.entries()) points[leaf] = { x: 100, y: row + 0.5 };
  const branches = tree.map(([left, right, value], merge) => {
    const [a, b] = [points[left], points[right]];
    const x = Math.min(across(value), a.x, b.x);
    points[clusters.length + merge] = { x, y: (a.y + b.y) / 2 };
    return svg(
      "path",
      { d: `M${a.x} ${a.y}H${x}V${b.y}H${b.x}` },
      svg("title", {}, `${measure} ${figure(value, 3)}`),
    );
  });
  const marks = ticks(low, high, innerWidth < 600 ? 2.5 : 6);
  const rules = marks.map((value) =>
    svg("path", { class: "rule", d: `M${across(value)} 0V${leaves.length}` }),
  );
  const drawing = { viewBox: `0 0 100 ${leaves.length}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const row = (leaf) =>
    el("li", {}, clusterLink(clusters[leaf].id), el("span.count", {}, whole(clusters[leaf].size)));
  return el(
    "div.card.tree",
    {},
    el(
      "div.scale",
      {},
      marks.map((value) => el("span.count", { style: { left: `${across(value)}%` } }, exact(value))),
    ),
    el("span.count", {}, measure),
    el("div.branches", {}, svg("svg", drawing, rules, branches)),
    el("ol", {}, leaves.map(row)),
  );
}
