// Lays out the page, and again when the language changes.
const SECTIONS = {
  overview: overviewSection,
  profiles: profilesSection,
  map: mapSection,
  documents: documentsSection,
  tree: treeSection,
  breakdowns: breakdownsSection,
  evidence: evidenceSection,
  skipped: skippedSection,
};
const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(isDark) {
  root.dataset.theme = isDark ? "dark" : "light";
  put(document.getElementById("theme"), t(isDark ? "light" : "dark"));
  setFilter({});
}

function render(language, isDark) {
  root.lang = state.language = language;
  filterListeners.length = 0;
  const sections = Object.entries(SECTIONS)
    .map(([id, build]) => [id, build()])
    .filter(([, body]) => body);
  const isDarkNow = () => root.dataset.theme === "dark";
  put(
    document.getElementById("switches"),
    el(
      "button.control",
      { id: "language", onclick: () => render(language === "zh" ? "en" : "zh", isDarkNow()) },
      t("otherLanguage"),
    ),
    el("button.control", { id: "theme", onclick: () => setTheme(!isDarkNow()) }),
  );
  put(document.getElementById("summary"), headline());
  put(
    document.getElementById("contents"),
    sections.map(([id]) => el("a", { href: `#${id}` }, t(id))),
  );
  put(
    document.querySelector("main"),
    sections.map(([id, body]) =>
      el("section", { id }, el("h2", {}, t(id)), el("p.hint", {}, t(`${id}Hint`)), body),
    ),
  );
  setTheme(isDark);
}

prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
render(state.language, prefersDark.matches);
