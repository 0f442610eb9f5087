// The graph view: its data, colour overlays and controls.
import { fetchFreshness, fetchView } from "./api.js";
import { Canvas } from "./canvas.js";
import {
  buildUrl,
  createElement,
  formatNumber,
  getEdgeColour,
  getPageUrl,
  getStem,
  PALETTE,
  pluralize,
  renderDot,
  renderError,
  renderPageLink,
  setChildren,
} from "./dom.js";

const GREY = "#8b93a7";
const GOOD = "#2fa866";
const WARNING = "#e8a21c";
const ERROR = "#e5484d";
const MAX_LEGEND_GROUPS = 12;

/** The colour overlays. Each returns `groups`, one per page, and `fixedColours` by group if it has any. */
const OVERLAYS = {
  type: async (data) => ({ groups: data.types }),
  folder: async (data) => ({
    groups: data.paths.map(
      (path) => path.split("/").slice(0, -1).slice(0, 2).at(-1) ?? "top level",
    ),
  }),
  async staleness(data) {
    const { stale, outdated } = await fetchFreshness();
    const getState = (path) =>
      outdated.has(path) ? "outdated" : stale.has(path) ? "stale" : "neither";
    return {
      groups: data.paths.map(getState),
      fixedColours: { outdated: ERROR, stale: WARNING, neither: GOOD },
    };
  },
  async findings(data) {
    const { pages } = await fetchView("findings");
    const severityByPath = new Map(
      ["info", "warning", "error"].flatMap((severity) =>
        (pages[severity] ?? []).map((path) => [path, severity]),
      ),
    );
    return {
      groups: data.paths.map((path) => severityByPath.get(path) ?? "none"),
      fixedColours: { error: ERROR, warning: WARNING, info: PALETTE[6], none: GREY },
    };
  },
};

const groupsByOverlay = { type: [], folder: [] };
/** Return the colour of `group` in `overlay`, which is stable across views. */
function getGroupColour(overlay, group) {
  if (!groupsByOverlay[overlay].includes(group)) groupsByOverlay[overlay].push(group);
  const index = groupsByOverlay[overlay].indexOf(group);
  return PALETTE[index] ?? `hsl(${Math.round(index * 137.5) % 360} 38% 58%)`;
}

export async function renderGraphView(parameters, _, navigate) {
  const { colour, hide, ...subgraph } = parameters;
  const hidden = new Set(JSON.parse(hide ?? "[]"));
  const centre = subgraph.around ?? subgraph.impact;
  const legend = createElement("div.legend");
  const selectionPanel = createElement("div.chosen", { "aria-live": "polite" });
  const status = createElement("p.quiet", "Laying out…");
  const canvas = new Canvas(showSelection, (node) => navigate(getPageUrl(data.paths[node])));
  let data = null;
  let overlay = Object.hasOwn(OVERLAYS, colour) ? colour : null;

  function showSelection(node) {
    const path = data.paths[node];
    const renderFocusLink = (label, parameters) =>
      createElement(
        "a.button",
        { href: buildUrl("/graph", { ...parameters, colour: overlay }) },
        label,
      );
    setChildren(
      selectionPanel,
      path &&
        createElement(
          "div.card",
          createElement("strong", renderPageLink(path, data.titles[node])),
          createElement("p.quiet", path),
          createElement(
            "p.actions",
            renderFocusLink("Neighbourhood", { around: path }),
            renderFocusLink("Impact", { impact: path }),
          ),
        ),
    );
  }

  function saveStateAndPaint() {
    history.replaceState(
      null,
      "",
      buildUrl("/graph", {
        ...subgraph,
        colour: overlay,
        ...(hidden.size && { hide: JSON.stringify([...hidden]) }),
      }),
    );
    paintGraph();
  }

  function renderToggle(key, label, colour, count) {
    const onchange = () => saveStateAndPaint(hidden.delete(key) || hidden.add(key));
    return createElement(
      "label",
      { title: label },
      createElement("input", { type: "checkbox", name: key, checked: !hidden.has(key), onchange }),
      renderDot(colour),
      createElement("span.grow", label),
      createElement("span.count", formatNumber(count)),
    );
  }

  async function paintGraph() {
    const { groups, fixedColours } = await OVERLAYS[overlay](data);
    const sizes = [...Map.groupBy(groups, (group) => group)].sort(
      (left, right) => right[1].length - left[1].length,
    );
    const colours = new Map(
      sizes.map(([group]) => [group, fixedColours?.[group] ?? getGroupColour(overlay, group)]),
    );
    const kinds = Object.entries(data.edges).sort(
      (left, right) => right[1].length - left[1].length,
    );
    const focusedName = legend.contains(document.activeElement) && document.activeElement.name;
    setChildren(
      legend,
      sizes
        .slice(0, MAX_LEGEND_GROUPS)
        .map(([group, members]) =>
          renderToggle(`page:${group}`, group, colours.get(group), members.length),
        ),
      createElement("h2", "Edges"),
      kinds.map(([kind, endpoints]) =>
        renderToggle(`edge:${kind}`, kind, getEdgeColour(kind), endpoints.length / 2),
      ),
    );
    if (focusedName) legend.querySelector(`[name="${CSS.escape(focusedName)}"]`)?.focus();
    const visibleKinds = kinds.filter(([kind]) => !hidden.has(`edge:${kind}`));
    canvas.setGraph(
      data,
      groups.map((group) => !hidden.has(`page:${group}`) && colours.get(group)),
      visibleKinds.map(([kind, endpoints]) => ({
        endpoints,
        colour: getEdgeColour(kind),
        isFaint: kind === "mentions",
      })),
    );
    setChildren(
      status,
      `${pluralize(data.paths.length, "page")}, ${pluralize(
        kinds.reduce((sum, [, endpoints]) => sum + endpoints.length / 2, 0),
        "link",
      )}`,
    );
  }

  async function loadGraph() {
    try {
      const newData = await fetchView("graph", { ...subgraph, ...(!data && { layout: 1 }) });
      newData.places ??= reusePositions(data, newData);
      data = newData;
      overlay ??=
        data.types.filter((type) => type === "untyped").length > data.types.length / 2
          ? "folder"
          : "type";
      overlaySelect.value = overlay;
      await paintGraph();
    } catch (error) {
      setChildren(status, renderError(error));
    }
  }

  function findPage(event) {
    event.preventDefault();
    const searchText = event.target.elements.page.value.toLowerCase();
    const names = data.paths.map((path, node) => [
      data.titles[node].toLowerCase(),
      getStem(path).toLowerCase(),
    ]);
    const exactIndex = names.findIndex((pageNames) => pageNames.includes(searchText));
    canvas.focusNode(
      exactIndex >= 0
        ? exactIndex
        : names.findIndex((pageNames) => pageNames.some((name) => name.includes(searchText))),
    );
  }

  const overlaySelect = createElement(
    "select",
    { onchange: () => saveStateAndPaint((overlay = overlaySelect.value)) },
    Object.keys(OVERLAYS).map((name) => createElement("option", name)),
  );
  const renderDepthLink = (depth) =>
    createElement(
      "a.button",
      {
        href: buildUrl("/graph", { around: centre, depth }),
        "aria-current": (subgraph.depth ?? "1") === depth && "true",
      },
      depth,
    );
  const title = centre
    ? `${subgraph.around ? "Around" : "What depends on"} ${getStem(centre)}`
    : "Graph";
  const panel = createElement(
    "aside",
    createElement("h1", title),
    status,
    centre &&
      createElement(
        "p.actions",
        subgraph.around && ["1", "2", "3"].map(renderDepthLink),
        createElement("a.button", { href: "/graph" }, "All"),
      ),
    createElement(
      "form",
      { onsubmit: findPage },
      createElement("input", {
        name: "page",
        "aria-label": "Find a page",
        placeholder: "Find a page",
        required: true,
      }),
    ),
    createElement("label.actions", createElement("h2.grow", "Colour by"), overlaySelect),
    createElement(
      "p.quiet",
      "In the graph: drag or arrows pan, wheel or + − zoom, 0 resets. N steps through pages, Enter opens one.",
    ),
    legend,
  );
  loadGraph();
  return {
    title,
    content: createElement(
      "div.graph",
      panel,
      createElement("div.stage", canvas.element, selectionPanel),
    ),
    focus: canvas.element,
    refresh: loadGraph,
    repaint: () => canvas.redraw(),
  };
}

/** Return positions for `newData`: existing pages keep theirs, and a new page goes next to a linked page. */
function reusePositions(oldData, newData) {
  const oldPositions = new Map(
    oldData.paths.map((path, node) => [path, oldData.places.slice(2 * node, 2 * node + 2)]),
  );
  const positions = newData.paths.map((path) => oldPositions.get(path));
  const offsetPosition = (node, [x, y], distance) => [
    x + distance * Math.cos(node),
    y + distance * Math.sin(node),
  ];
  for (const endpoints of Object.values(newData.edges)) {
    endpoints.forEach(
      (node, index) =>
        (positions[node] ??=
          positions[endpoints[index ^ 1]] &&
          offsetPosition(node, positions[endpoints[index ^ 1]], 0.08)),
    );
  }
  return positions.flatMap((position, node) => position ?? offsetPosition(node, [0, 0], 1));
}
