// One page: its text, its incoming and outgoing edges, its freshness and its findings.
import { fetchRows, fetchView } from "./api.js";
import {
  buildUrl,
  createElement,
  getEdgeColour,
  getStem,
  isPage,
  renderBadge,
  renderCard,
  renderDeferred,
  renderDot,
  renderFinding,
  renderNote,
  renderPageLink,
} from "./dom.js";

const MAX_LIST_ITEMS = 12;
const FRESHNESS_QUERY = `#+ param: page page
#+ param: today date = today
SELECT ?changed ?reviewed ?staleOn ?isStale ?chain ?retired ?basis ?basisChanged {
  OPTIONAL { GRAPH kg:dates { ?page kg:reviewedOn ?reviewed } }
  OPTIONAL { GRAPH kg:dates { ?page kg:changedOn ?changed } }
  OPTIONAL { GRAPH kg:freshness { ?page kg:staleOn ?staleOn } }
  OPTIONAL { GRAPH kg:freshness { ?page kg:outdatedChain ?chain } }
  OPTIONAL { GRAPH kg:freshness { ?page kg:isRetired ?retired } }
  OPTIONAL { GRAPH kg:basis { ?page kg:restsOn ?basis } OPTIONAL { GRAPH kg:dates { ?basis kg:changedOn ?basisChanged } } }
  BIND (?staleOn <= ?today AS ?isStale)
} ORDER BY DESC(?basisChanged) LIMIT ${MAX_LIST_ITEMS}`;

export async function renderPageView(_, name) {
  const info = await fetchView("page", { name: `/${name}` }).catch(() =>
    fetchView("page", { name }),
  );
  const body = createElement("div.prose");
  body.innerHTML = info.html; // The server has escaped all page content.
  const heading =
    body.firstElementChild?.tagName === "H1"
      ? body.firstElementChild
      : createElement("h1", info.title);
  const renderFilterLink = (field, value) =>
    createElement(
      "a.badge",
      { href: buildUrl("/search", { q: `${field}=${value.replaceAll(" ", "-")}` }) },
      field === "tag" ? `#${value}` : value,
    );
  const freshnessRows = fetchRows({ text: FRESHNESS_QUERY, values: { page: `/${info.path}` } });
  const findings = freshnessRows.then(() => fetchView("findings", { path: info.path }));
  const content = createElement(
    "div.wide.split",
    createElement(
      "article",
      renderNote(info.path),
      heading,
      createElement(
        "p.badges",
        renderFilterLink("type", info.type),
        info.tags.map((tag) => renderFilterLink("tag", tag)),
      ),
      body,
      renderFields(info.properties),
    ),
    createElement(
      "aside.stack",
      createElement(
        "p.actions",
        createElement(
          "a.button",
          { href: buildUrl("/graph", { around: info.path }) },
          "Neighbourhood",
        ),
        createElement("a.button", { href: buildUrl("/graph", { impact: info.path }) }, "Impact"),
      ),
      renderCard("Freshness", renderDeferred("freshness", freshnessRows.then(renderFreshness))),
      renderCard(
        "Findings",
        renderDeferred(
          "findings",
          findings.then((results) =>
            results.length
              ? createElement(
                  "ul",
                  results.map((entry) => renderFinding(entry)),
                )
              : renderNote("None."),
          ),
          "Linting…",
        ),
      ),
      renderCard("Links out", renderEdges(info.links)),
      renderCard("Links in", renderEdges(info.backlinks)),
    ),
  );
  return { title: info.title, content };
}

function renderFields(properties) {
  const entries = Object.entries(properties).filter(
    ([name]) => name.startsWith("field:") || name === "wiki:status",
  );
  const renderValue = (entry) =>
    createElement("dd", isPage(`${entry}`) ? renderPageLink(entry) : `${entry}`);
  return (
    entries.length > 0 &&
    createElement(
      "dl.fields",
      entries.map(([name, values]) => [
        createElement("dt", name.split(":")[1]),
        values.map(renderValue),
      ]),
    )
  );
}

function renderFreshness(rows) {
  const { changed, reviewed, staleOn, isStale, chain, retired } = rows[0];
  const states = [
    isStale && renderBadge("stale", "warning"),
    chain && renderBadge("outdated", "error"),
    retired && renderBadge("retired"),
  ].filter(Boolean);
  const renderPair = (label, value) =>
    value && createElement("li", createElement("span.quiet", label), createElement("span", value));
  const renderBasis = ({ basis, basisChanged }) =>
    createElement(
      "li",
      isPage(basis) ? renderPageLink(basis) : createElement("span", basis),
      createElement(basisChanged > reviewed ? "span.newer" : "span.quiet", basisChanged),
    );
  // `A -requires-> B`: the names are at the even indexes.
  const renderChainStep = (part, index) =>
    index % 2
      ? createElement("li.quiet", `↓ ${part}`)
      : createElement(
          "li",
          part.includes(":") || part.includes(" ... ") ? part : renderPageLink(part, getStem(part)),
        );
  return [
    createElement(
      "p.badges",
      states.length ? states : reviewed ? renderBadge("fresh", "good") : renderBadge("undated"),
    ),
    createElement(
      "ul.pairs",
      renderPair("Changed", changed),
      renderPair("Reviewed", reviewed),
      renderPair(isStale ? "Stale since" : "Stale from", staleOn),
    ),
    chain && [
      createElement("h3", "Outdated through"),
      createElement("ol.chain", chain.split(/ -(\w+)-> /).map(renderChainStep)),
    ],
    rows[0].basis && [
      createElement("h3", "Depends on"),
      createElement("ul.pairs", rows.map(renderBasis)),
    ],
  ];
}

function renderEdges(links) {
  if (!links.length) return renderNote("None.");
  const kinds = [...Map.groupBy(links, ([kind]) => kind.split(":").pop())];
  const renderEdge = ([, path]) =>
    createElement(
      "li",
      isPage(path)
        ? renderPageLink(path)
        : createElement("span.broken", { title: "Not written" }, path),
    );
  return kinds
    .sort(([left], [right]) => (left === "mentions") - (right === "mentions"))
    .map(([kind, kindEdges]) => [
      createElement("h3", renderDot(getEdgeColour(kind)), kind),
      createElement("ul.names", kindEdges.slice(0, MAX_LIST_ITEMS).map(renderEdge)),
      kindEdges.length > MAX_LIST_ITEMS &&
        createElement(
          "details",
          createElement("summary", `${kindEdges.length - MAX_LIST_ITEMS} more`),
          createElement("ul.names", kindEdges.slice(MAX_LIST_ITEMS).map(renderEdge)),
        ),
    ]);
}
