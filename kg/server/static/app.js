// The router: each URL maps to a view, which is rendered again when a file changes.
import { fetchView } from "./api.js";
import { createElement, renderError, setChildren } from "./dom.js";
import { renderGraphView } from "./graph.js";
import { renderHealthView } from "./health.js";
import { renderIdeasView } from "./ideas.js";
import { renderPageView } from "./page.js";
import { renderQueriesView } from "./queries.js";
import { renderSearchView } from "./search.js";

const VIEWS = {
  "": renderHealthView,
  page: renderPageView,
  search: renderSearchView,
  graph: renderGraphView,
  queries: renderQueriesView,
  ideas: renderIdeasView,
};
const main = document.querySelector("main");
const searchInput = document.querySelector("#search input");
let currentView = {};
let latestRenderId = 0;

/** Render the view for the URL. A view returns `{title, content}`, and optionally `focus`, `refresh` and `repaint`. */
async function renderCurrentUrl({ isRefresh = false, keepFocus = false } = {}) {
  const scrollOffset = history.state?.scrollOffset;
  const renderId = ++latestRenderId;
  const [, name, ...pathSegments] = location.pathname.split("/");
  const parameters = Object.fromEntries(new URLSearchParams(location.search));
  let view;
  main.setAttribute("aria-busy", "true");
  try {
    view = await VIEWS[name](parameters, decodeURIComponent(pathSegments.join("/")), navigate);
  } catch (error) {
    view = { title: "Not found", content: createElement("div.narrow", renderError(error)) };
  }
  if (renderId !== latestRenderId) return;
  main.removeAttribute("aria-busy");
  currentView = { ...view, route: location.pathname + location.search };
  document.title = `${view.title} · kg`;
  const focusedHref =
    main.contains(document.activeElement) && document.activeElement.getAttribute("href");
  setChildren(main, view.content);
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.pathname === `/${name}` ? "page" : null;
  if (isRefresh)
    return main
      .querySelector(`a[href="${CSS.escape(focusedHref)}"]`)
      ?.focus({ preventScroll: true });
  if (keepFocus) return;
  searchInput.value = parameters.q ?? "";
  (view.focus ?? main).focus({ preventScroll: true });
  const anchor = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (anchor && !scrollOffset) anchor.scrollIntoView();
  else scrollTo(0, scrollOffset ?? 0);
}

function navigate(address, { replace = false, keepFocus = false } = {}) {
  history.replaceState({ scrollOffset: scrollY }, "");
  history[replace ? "replaceState" : "pushState"](null, "", address);
  renderCurrentUrl({ keepFocus });
}

async function pollChanges() {
  for (let version; ;) {
    try {
      const status = await fetchView("changes", version ? { after: version } : {});
      document.querySelector("#name").textContent = status.name;
      document.querySelector("#offline").hidden = true;
      if (version && version !== status.mark)
        await (currentView.refresh ? currentView.refresh() : renderCurrentUrl({ isRefresh: true }));
      version = status.mark;
    } catch {
      document.querySelector("#offline").hidden = false;
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const isUnmodified = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (
    !link ||
    !isUnmodified ||
    link.origin !== location.origin ||
    link.getAttribute("href")[0] === "#"
  )
    return;
  if (link.pathname.split("/")[1] in VIEWS && !link.download) {
    event.preventDefault();
    navigate(link.href);
  }
});
addEventListener(
  "popstate",
  () =>
    (location.hash && currentView.route === location.pathname + location.search) ||
    renderCurrentUrl(),
);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    searchInput.select();
  }
});

let debounceTimer;
const submitSearch = (keepFocus) =>
  navigate(`/search?${new URLSearchParams({ q: searchInput.value })}`, {
    replace: location.pathname === "/search",
    keepFocus,
  });
searchInput.oninput = () => {
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(submitSearch, 200, true);
};
searchInput.form.onsubmit = (event) => {
  event.preventDefault();
  clearTimeout(debounceTimer);
  submitSearch(false);
};

const root = document.documentElement;
root.dataset.theme = localStorage.theme ?? "";
document.querySelector("#theme").onclick = () => {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
  currentView.repaint?.();
};

renderCurrentUrl();
pollChanges();
