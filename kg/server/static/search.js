// The search view.
import { fetchView } from "./api.js";
import { createElement, pluralize, renderBadge, renderNote, renderPageLink } from "./dom.js";

const stripLinks = (text) =>
  text.replace(/\[\[(?:[^\]|]*\|)?([^\]]*)\]\]|\[([^\]]*)\]\([^)]*\)/g, "$1$2");

export async function renderSearchView({ q = "" }) {
  const hits = await fetchView("search", { q });
  const words = q.match(/[\p{L}\p{N}]{2,}/gu) ?? ["$^"];
  const highlightWords = (text) =>
    text
      .split(new RegExp(`(${words.join("|")})`, "iu"))
      .map((part, index) => (index % 2 ? createElement("mark", part) : part));
  const renderHit = ({ path, title, section, line, snippet, freshness }) =>
    createElement(
      "li.hit",
      createElement(
        "h2",
        renderPageLink(path, title),
        !["fresh", "undated"].includes(freshness) && renderBadge(freshness, "warning"),
      ),
      createElement("p", highlightWords(stripLinks(snippet))),
      renderNote([`${path}:${line}`, section && section !== title && ` · ${section}`]),
    );
  const summary = q.trim()
    ? `${hits.length === 30 ? "The best " : ""}${pluralize(hits.length, "hit")}`
    : "Type words, or a filter such as type=concept.";
  return {
    title: q || "Search",
    content: createElement(
      "div.narrow",
      createElement("h1", "Search"),
      renderNote(summary),
      createElement("ul", hits.map(renderHit)),
    ),
  };
}
