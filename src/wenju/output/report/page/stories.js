// The front page of a result of `wenju stories`.
import { data } from "./data.js";
import { el } from "./dom.js";
import { CARDS_AT_FIRST, keywordChips } from "./overview.js";
import { clusterLink, paged, tag } from "./parts.js";
import { t, whole } from "./strings.js";

export function storiesSection() {
  if (data.pile.summary.kind !== "stories") return null;
  if (!data.clusters.length) return el("p.card.empty", {}, t("noStories"));
  const isNews = ({ story }) => story.trend === "new" || story.trend === "grew";
  const stories = [...data.clusters.filter(isNews), ...data.clusters.filter((cluster) => !isNews(cluster))];
  // When every story is new, the mark tells nothing.
  const isMarked = stories.some(({ story }) => story.trend !== "new");
  return paged("div.cards", "cards", stories, CARDS_AT_FIRST, (cluster) => storyCard(cluster, isMarked));
}

function storyCard({ id, size, keywords, colour, story }, isMarked) {
  const { texts, sites, trend } = story;
  return el(
    "article.card.cluster.story",
    { style: { "--colour": colour } },
    el("h3", {}, clusterLink(id), el("span.size", {}, whole(size))),
    el(
      "p.meta",
      {},
      isMarked && ["new", "grew", "quiet"].includes(trend) && tag(trend),
      sites && el("span", {}, t("storySites", { count: sites })),
      texts < size && el("span", {}, t("storyTexts", { count: texts })),
    ),
    keywordChips(keywords.slice(0, 6)),
    story.timeline.length && timeline(story),
  );
}

/** Documents in each period from the story's first day to its last. */
function timeline({ timeline: counts, first, last }) {
  const peak = Math.max(...counts);
  const bars = counts.map((count) =>
    el("span", { title: whole(count), style: { height: `${(100 * count) / peak}%` } }),
  );
  return el(
    "div.timeline",
    {},
    el("time", {}, first),
    el(
      "div.spark",
      { role: "img", "aria-label": counts.join(", "), style: { "--bars": counts.length } },
      bars,
    ),
    last !== first && el("time", {}, last),
  );
}
