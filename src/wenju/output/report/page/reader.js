// One document, in a panel over the page.
const reader = document.getElementById("reader");
const trail = [];
reader.addEventListener("click", (event) => event.target === reader && reader.close());

function openDocument(index) {
  if (!reader.open) trail.length = 0;
  trail.push(index);
  const pattern = highlightPattern(index);
  const similar = documents.similar[index] ?? [];
  put(
    reader,
    el(
      "div.sheet",
      {},
      el(
        "div.bar",
        {},
        el("h2", { id: "reader-title", dir: "auto" }, titleOf(index)),
        trail.length > 1 && iconButton("←", t("back"), () => openDocument(trail.splice(-2)[0])),
        iconButton("×", t("close"), () => reader.close()),
      ),
      documentFacts(index),
      table && rowValues(index),
      texts.text[index] && el("p.text", { dir: "auto" }, highlighted(unwrapped(texts.text[index]), pattern)),
      texts.cut[index] && el("p.notice", {}, t("textCut")),
      similar.length && [
        el("h3", {}, t("similar")),
        el(
          "ol.documents",
          {},
          similar.map(([other, score]) =>
            documentItem(other, score, t(summary.lowerIsBetter ? "distance" : "similarity")),
          ),
        ),
      ],
    ),
  );
  if (!reader.open) reader.showModal();
  reader.querySelector(".bar button").focus();
  reader.scrollTop = 0;
}

function documentFacts(index) {
  const runnerUp = documents.runner_up[index] ?? UNASSIGNED;
  const facts = [
    [t("cluster"), clusterLink(documents.cluster[index])],
    [scoreName(), fixed(documents.score[index])],
    [t("runnerUp"), runnerUp !== UNASSIGNED && clusterLink(runnerUp)],
    [t("note"), documents.note[index]],
    [t("id"), documents.id[index]],
  ];
  return el(
    "dl",
    {},
    facts.map(([name, value]) => value && [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function rowValues(index) {
  const centre = table.centres[clusterById.get(documents.cluster[index])?.position];
  return grid(
    [t("columns"), t("value"), t("centre")],
    table.columns.map((name, column) => [
      name,
      el("td", {}, String(table.values[index][column] ?? "–")),
      el("td", {}, figure(centre?.[column])),
    ]),
  );
}
