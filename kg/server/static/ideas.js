// The board of open ideas, and the Dreamer's insights.
import { fetchView } from "./api.js";
import {
  createElement,
  getStem,
  isPage,
  pluralize,
  renderBadge,
  renderCard,
  renderDeferred,
  renderMessage,
  renderNote,
  renderPageLink,
} from "./dom.js";

const MAX_IDEAS_PER_LANE = 50;
const TREND_SYMBOLS = { rising: "↗", steady: "→", falling: "↘", dormant: "·" };
const LANES = {
  Moving: (idea) => !idea.blocked && idea.velocity_7d > 0,
  Resting: (idea) => !idea.blocked && !idea.velocity_7d,
  Blocked: (idea) => idea.blocked,
};

export async function renderIdeasView(parameters) {
  const openIdeas = await fetchView("ideas");
  const scansAllPages = "all" in parameters || !openIdeas.length;
  const renderLane = ([name, isInLane]) => {
    const laneIdeas = openIdeas.filter(isInLane);
    return createElement(
      "section.stack",
      createElement("h2", name, " ", renderBadge(`${laneIdeas.length}`)),
      laneIdeas.slice(0, MAX_IDEAS_PER_LANE).map(renderIdea),
      laneIdeas.length > MAX_IDEAS_PER_LANE &&
        renderNote(`And ${laneIdeas.length - MAX_IDEAS_PER_LANE} more.`),
    );
  };
  const content = createElement(
    "div.wide",
    createElement("h1", "Ideas"),
    openIdeas.length
      ? createElement("div.lanes", Object.entries(LANES).map(renderLane))
      : renderNote(renderMessage("No idea is open. A page with `type: idea` is one.")),
    createElement(
      "div.actions.heading",
      createElement("h1.grow", "The Dreamer"),
      openIdeas.length > 0 &&
        createElement(
          "a.button",
          { href: scansAllPages ? "/ideas" : "/ideas?all" },
          scansAllPages ? "Scan only the ideas" : "Scan all pages",
        ),
    ),
    renderDeferred(
      "dream",
      fetchView("dream", "all" in parameters ? { all: 1 } : {}).then(renderInsights),
      "Scanning…",
    ),
  );
  return { title: "Ideas", content };
}

function renderIdea({
  id,
  path,
  title,
  priority,
  trust,
  trend,
  score,
  velocity_7d,
  velocity_30d,
  blocked_by,
  next_action,
}) {
  return createElement(
    "div.card.idea",
    createElement(
      "div.actions",
      createElement("strong.grow", renderPageLink(path, title)),
      createElement("span.count", { title: "Score" }, score.toFixed(1)),
    ),
    createElement(
      "p.badges",
      renderBadge(priority, priority === "high" ? "warning" : ""),
      renderBadge(trust || "no trust tier"),
      renderBadge(`${TREND_SYMBOLS[trend]} ${trend}`, trend === "rising" ? "good" : ""),
    ),
    blocked_by.length > 0 && createElement("p.newer", `Waits on ${blocked_by.join(", ")}`),
    next_action && createElement("p", next_action),
    renderNote(`${id} · active ${velocity_7d} of 7 days, ${velocity_30d} of 30`),
  );
}

function renderInsights({ count, insights }) {
  if (!count) return renderNote("Nothing to report.");
  const renderEvidence = ({ path, line, text }) =>
    createElement(
      "li",
      isPage(path) && path[0] !== "."
        ? renderPageLink(path, `${getStem(path)}:${line}`)
        : `${path}:${line}`,
      " ",
      createElement("span.quiet", renderMessage(text)),
    );
  const renderInsight = (insight) =>
    renderCard(
      [insight.kind, insight.new && renderBadge("new", "good")],
      createElement("p", insight.summary),
      createElement("ul.evidence", insight.evidence.slice(0, 4).map(renderEvidence)),
      createElement("p", createElement("strong", "Do: "), insight.action),
    );
  return [
    renderNote(
      count > insights.length
        ? `The best ${insights.length} of ${pluralize(count, "insight")}`
        : pluralize(count, "insight"),
    ),
    createElement("div.grid", insights.map(renderInsight)),
  ];
}
