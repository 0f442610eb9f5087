// Building elements. A string always becomes text, never markup.

/** Create an element from `spec`, as in "tag.class". A leading plain object in `children` sets attributes. */
export function createElement(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (name.startsWith("--")) element.style.setProperty(name, value);
      else if (value !== false && value != null)
        element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...flattenChildren(children));
  return element;
}

const flattenChildren = (children) =>
  [children].flat(9).filter((child) => child != null && child !== false && child !== "");
export const setChildren = (element, ...children) =>
  element.replaceChildren(...flattenChildren(children));
export const formatNumber = (value) => value.toLocaleString("en");
export const pluralize = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
export const isPage = (path) => /\.(md|markdown|mdx)$/i.test(path);
export const getStem = (path) => path.replace(/^.*\//, "").replace(/\.(md|markdown|mdx)$/i, "");
export const getPageUrl = (path) => `/page/${path.split("/").map(encodeURIComponent).join("/")}`;
export const buildUrl = (path, parameters) => `${path}?${new URLSearchParams(parameters)}`;
export const renderPageLink = (path, label = getStem(path)) =>
  createElement("a", { href: getPageUrl(path), title: path }, label);
export const renderBadge = (text, tone = "") =>
  createElement(`span.badge${tone && `.${tone}`}`, text);
export const renderCard = (title, ...children) =>
  createElement("section.card", createElement("h2", title), children);
export const renderNote = (text) => createElement("p.quiet", text);
export const renderError = (error) => createElement("p.failure", { role: "alert" }, error.message);

/** Return an element that is filled when `promise` settles. A refresh shows the previous content for `key` until then. */
export function renderDeferred(key, promise, placeholder = "Loading…") {
  const previous = document.querySelector(`[data-key="${CSS.escape(location.href + key)}"]`);
  const container = createElement("div.later", {
    "data-key": location.href + key,
    "aria-busy": "true",
  });
  setChildren(
    container,
    previous ? [...previous.cloneNode(true).childNodes] : renderNote(placeholder),
  );
  promise
    .catch(renderError)
    .then((content) => setChildren(container, content))
    .then(() => container.removeAttribute("aria-busy"));
  return container;
}

/** Render the backtick spans of `text` as code elements. */
export const renderMessage = (text) =>
  text.split("`").map((part, index) => (index % 2 ? createElement("code", part) : part));

export function renderFinding(result, withPath) {
  const { rule, severity, path, line } = result;
  const locationLabel =
    withPath && isPage(path) ? renderPageLink(path, `${path}:${line}`) : `line ${line}`;
  return createElement(
    "li.finding",
    createElement(
      "div",
      withPath ? "" : [renderBadge(rule, severity), " "],
      createElement("span.quiet", locationLabel),
    ),
    createElement("p", renderMessage(result.message)),
  );
}

const EDGE_COLOURS = {
  mentions: "#8b93a7",
  up: "#8e6bd8",
  extends: "#3e8ef7",
  supports: "#2fa866",
  criticizes: "#e5484d",
  requires: "#ee8a2b",
  dependsOn: "#ee8a2b",
  related: "#12a5b4",
  source: "#c2a014",
  blockedBy: "#d6409f",
  area: "#b5694a",
};
export const PALETTE = [
  "#5b6ee8",
  "#12a594",
  "#e8913a",
  "#d6569b",
  "#8e6bd8",
  "#62a83c",
  "#3ea6e0",
  "#c9a227",
  "#b5694a",
];
export const getEdgeColour = (kind) =>
  EDGE_COLOURS[kind] ??
  PALETTE[[...kind].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % PALETTE.length];
export const renderDot = (colour) => createElement("i.dot", { "--colour": colour });
