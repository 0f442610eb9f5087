// The overview: the wiki's size, freshness and findings.
import { fetchFreshness, fetchRows, fetchView } from "./api.js";
import {
  buildUrl,
  createElement,
  formatNumber,
  getEdgeColour,
  pluralize,
  renderBadge,
  renderCard,
  renderDeferred,
  renderDot,
  renderFinding,
  renderMessage,
  renderNote,
  renderPageLink,
} from "./dom.js";

const MAX_ROWS = 8;
const SEVERITIES = ["error", "warning", "info"];

export async function renderHealthView({ rule }) {
  if (rule) return renderRuleView(rule);
  const findings = fetchView("findings");
  const renderQuery = (name, renderRows) =>
    renderDeferred(
      name,
      fetchRows({ name }).then((rows) =>
        rows.length ? [renderRows(rows), renderMoreLink(name, rows)] : renderNote("None."),
      ),
    );
  const content = createElement(
    "div.wide",
    createElement("h1", "Health"),
    renderDeferred(
      "tiles",
      Promise.all([fetchRows({ name: "graph-stats" }), fetchFreshness()]).then(renderTiles),
    ),
    createElement(
      "div.columns",
      createElement(
        "div.stack",
        renderCard("Findings", renderDeferred("findings", findings.then(renderRules), "Linting…")),
        renderCard(
          "Most linked",
          renderQuery("hub-notes", (rows) =>
            renderBars(rows, (row) => renderPageLink(row.note, row.title), "inbound"),
          ),
        ),
        renderCard(
          "Linked to, but not written",
          renderQuery("wanted-pages", (rows) => renderBars(rows, (row) => row.wanted, "count")),
        ),
      ),
      createElement(
        "div.stack",
        renderCard(
          "Pages by type",
          renderQuery("notes-by-type", (rows) => renderBars(rows, renderTypeLink, "count")),
        ),
        renderCard(
          "Links by kind",
          renderQuery("links-by-kind", (rows) => renderBars(rows, renderKindLabel, "count")),
        ),
        renderCard("Changed lately", renderQuery("recent", renderRecent)),
      ),
    ),
  );
  return { title: "Health", content };
}

const renderMoreLink = (name, rows) =>
  rows.length > MAX_ROWS &&
  renderNote(
    createElement(
      "a",
      { href: `/queries/${name}` },
      `And ${formatNumber(rows.length - MAX_ROWS)} more`,
    ),
  );

function renderTiles([[stats], { stale, outdated }]) {
  const renderTile = (href, value, label, tone) =>
    createElement(
      `a.tile${value && tone ? `.${tone}` : ""}`,
      { href },
      createElement("strong", formatNumber(value)),
      label,
    );
  const freshCount = stats.pages - new Set([...stale, ...outdated]).size;
  const renderSegment = (tone, count) =>
    count > 0 && createElement(`i.${tone}`, { "--share": count });
  return [
    createElement(
      "div.tiles",
      renderTile("/graph", stats.pages, "pages"),
      renderTile(
        "/queries/links-by-kind",
        stats.links,
        `links, ${formatNumber(stats.typedLinks)} typed`,
      ),
      renderTile("/queries/wanted-pages", stats.missingPages, "not written", "error"),
      renderTile("/queries/outdated-pages", outdated.size, "outdated", "error"),
      renderTile("/queries/stale-pages", stale.size, "stale", "warning"),
    ),
    createElement(
      "div.meter",
      { "aria-hidden": "true" },
      renderSegment("good", freshCount),
      renderSegment("warning", stats.pages - freshCount - outdated.size),
      renderSegment("error", outdated.size),
    ),
    renderNote(
      `${formatNumber(freshCount)} of ${pluralize(stats.pages, "page")}: neither stale nor outdated.`,
    ),
  ];
}

function renderRules({ rules }) {
  if (!rules.length) return renderNote("Nothing is wrong.");
  rules.sort(
    (left, right) => SEVERITIES.indexOf(left.severity) - SEVERITIES.indexOf(right.severity),
  );
  const renderRule = ({ rule, severity, count, summary }) =>
    createElement(
      "li",
      renderBadge(formatNumber(count), severity),
      createElement(
        "div",
        createElement("a", { href: buildUrl("/", { rule }) }, rule),
        createElement("p.quiet", renderMessage(summary ?? "")),
      ),
    );
  return createElement("ul.rules", rules.map(renderRule));
}

async function renderRuleView(rule) {
  const [findings, { rules }] = await Promise.all([
    fetchView("findings", { rule }),
    fetchView("findings"),
  ]);
  const total = rules
    .filter((entry) => entry.rule === rule)
    .reduce((sum, entry) => sum + entry.count, 0);
  const moreNote =
    total > findings.length &&
    renderNote(
      renderMessage(
        `And ${formatNumber(total - findings.length)} more: \`kg lint --select ${rule}\``,
      ),
    );
  const findingList = createElement(
    "ul.card",
    findings.map((entry) => renderFinding(entry, true)),
  );
  return {
    title: rule,
    content: createElement(
      "div.narrow",
      createElement("h1", rule),
      renderNote(pluralize(total, "finding")),
      total > 0 && findingList,
      moreNote,
    ),
  };
}

function renderBars(rows, renderLabel, column) {
  const maxValue = Math.max(...rows.slice(0, MAX_ROWS).map((row) => row[column]));
  const renderBar = (row) =>
    createElement(
      "li",
      createElement("span", renderLabel(row)),
      createElement("span.track", createElement("i", { "--share": row[column] / maxValue })),
      createElement("span.count", formatNumber(row[column])),
    );
  return createElement("ul.bars", rows.slice(0, MAX_ROWS).map(renderBar));
}

const renderTypeLink = ({ type }) =>
  createElement("a", { href: buildUrl("/search", { q: `type=${type}` }) }, type);
const renderKindLabel = ({ edge }) => [
  renderDot(getEdgeColour(edge.split(":").pop())),
  edge.split(":").pop(),
];
const renderRecent = (rows) =>
  createElement(
    "ul.pairs",
    rows
      .slice(0, MAX_ROWS)
      .map((row) =>
        createElement(
          "li",
          renderPageLink(row.note, row.title),
          createElement("span.quiet", row.changed),
        ),
      ),
  );
