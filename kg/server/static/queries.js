// The library, an editor, and the result.
import { fetchView, runQuery } from "./api.js";
import {
  buildUrl,
  createElement,
  formatNumber,
  pluralize,
  renderError,
  renderMessage,
  renderNote,
  renderPageLink,
  setChildren,
} from "./dom.js";

const EXAMPLE_QUERY =
  "SELECT ?page ?title WHERE {\n  ?page dcterms:title ?title .\n}\nORDER BY ?title\nLIMIT 20";
const EXTENSION_BY_FORMAT = { csv: "csv", json: "json", md: "md", turtle: "ttl" };

export async function renderQueriesView(parameters, name, navigate) {
  const library = await fetchView("queries");
  const selectedQuery = library.find((item) => item.name === name);
  if (name && !selectedQuery) throw new Error(`There is no query ${name}.`);
  const { sparql, ...values } = parameters;
  const output = createElement("div.output", { "aria-live": "polite" });
  const editor = !selectedQuery && createEditor(sparql ?? EXAMPLE_QUERY);
  let request = selectedQuery ? { name, values } : { text: sparql };

  async function runAndRender() {
    if (
      !(selectedQuery
        ? selectedQuery.parameters.every(
            (item) => item.default !== null || item.name in request.values,
          )
        : request.text)
    )
      return;
    if (!output.firstChild) setChildren(output, renderNote("Running…"));
    try {
      setChildren(output, renderResult(await runQuery(request), request));
    } catch (error) {
      const position = editor && error.message.match(/line (\d+), column (\d+)/);
      if (position) editor.markError(+position[1], +position[2]);
      setChildren(output, renderError(error));
    }
  }

  function submitForm(event) {
    event.preventDefault();
    const formValues = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    if (selectedQuery) return navigate(buildUrl(location.pathname, formValues));
    // Do not render the editor again, so that it keeps its cursor and undo history.
    history.pushState(null, "", buildUrl(location.pathname, formValues));
    request = { text: formValues.sparql };
    setChildren(output);
    runAndRender();
  }

  const form = createElement(
    "form.card",
    {
      onsubmit: submitForm,
      onkeydown: (event) =>
        event.key === "Enter" && (event.ctrlKey || event.metaKey) && submitForm(event),
    },
    editor && editor.element,
    createElement(
      "div.actions",
      selectedQuery?.parameters.map((item) => renderField(item, values[item.name])),
      createElement("button.primary", { title: "Ctrl+Enter" }, "Run"),
      selectedQuery &&
        createElement(
          "a.button",
          { href: buildUrl("/queries", { sparql: applyDefaults(selectedQuery.text, values) }) },
          "Edit the SPARQL",
        ),
    ),
  );
  const renderMenuEntry = (href, label, isCurrent, title) =>
    createElement(
      "li",
      createElement("a", { href, title, "aria-current": isCurrent && "true" }, label),
    );
  const content = createElement(
    "div.wide.library",
    createElement(
      "div.stack",
      createElement(
        "div",
        createElement("h1", name || "SPARQL"),
        renderNote(
          selectedQuery
            ? renderMessage(selectedQuery.summary)
            : "Read-only. kg's prefixes need no declaration. Ctrl+Enter runs it.",
        ),
      ),
      form,
      output,
    ),
    createElement(
      "ul.menu",
      { "aria-label": "The library" },
      renderMenuEntry("/queries", "Write your own", !name),
      library.map((item) =>
        renderMenuEntry(
          `/queries/${encodeURIComponent(item.name)}`,
          item.name,
          item === selectedQuery,
          item.summary,
        ),
      ),
    ),
  );
  runAndRender();
  return { title: name || "SPARQL", content, refresh: runAndRender };
}

/** Return the query `text` with `values` as its parameter defaults, so that it runs unmodified. */
const applyDefaults = (text, values) =>
  text.replace(/^(#\+ param: (\w+) \w+).*/gm, (line, start, name) =>
    name in values ? `${start} = ${values[name]}` : line,
  );

function renderField({ name, kind, default: defaultValue }, value) {
  const type = kind === "integer" ? "number" : "text";
  return createElement(
    "label",
    name,
    createElement("input", {
      name,
      type,
      value,
      required: defaultValue === null,
      placeholder: defaultValue ?? `a ${kind}`,
    }),
  );
}

/** Create a textarea over a backdrop copy of `text`, in which `markError` highlights a position. */
function createEditor(text) {
  const backdrop = createElement("pre", { "aria-hidden": "true" }, `${text}\n`);
  const textarea = createElement(
    "textarea",
    {
      name: "sparql",
      "aria-label": "SPARQL",
      spellcheck: "false",
      oninput: () => setChildren(backdrop, `${textarea.value}\n`),
    },
    text,
  );
  function markError(line, column) {
    const lines = textarea.value.split("\n");
    const characters = [...(lines[line - 1] ?? "")];
    const errorIndex = Math.max(0, Math.min(column, characters.length) - 1);
    const markedLine = createElement(
      "span.line",
      characters.slice(0, errorIndex).join(""),
      createElement("mark", characters[errorIndex] ?? " "),
      characters.slice(errorIndex + 1).join(""),
    );
    setChildren(
      backdrop,
      lines.map((item, index) => (index === line - 1 ? markedLine : `${item}\n`)),
    );
  }
  return { element: createElement("div.editor", backdrop, textarea), markError };
}

function renderResult({ kind, columns, rows, pages, count, hint }, request) {
  const pagePaths = new Set(pages);
  const renderCell = (value) =>
    typeof value === "number"
      ? createElement("td.right", `${value}`)
      : createElement("td", pagePaths.has(value) ? renderPageLink(value, value) : `${value ?? ""}`);
  async function downloadResult(format) {
    const { text } = await runQuery({ ...request, format });
    const href = URL.createObjectURL(new Blob([text]));
    createElement("a", {
      href,
      download: `${request.name ?? "query"}.${EXTENSION_BY_FORMAT[format]}`,
    }).click();
    setTimeout(URL.revokeObjectURL, 10_000, href);
  }
  const formats = Object.keys(EXTENSION_BY_FORMAT).filter(
    (format) => format !== "turtle" || kind === "graph",
  );
  const headerCells = columns.map((name, index) =>
    createElement(typeof rows[0]?.[index] === "number" ? "th.right" : "th", name),
  );
  return [
    createElement(
      "div.actions",
      createElement(
        "span.quiet.grow",
        pluralize(count, "row"),
        count > rows.length && `, of which ${formatNumber(rows.length)} are shown`,
      ),
      createElement("span.quiet", "Download"),
      formats.map((format) =>
        createElement("button", { onclick: () => downloadResult(format) }, format),
      ),
    ),
    hint !== "" && createElement("p.quiet", hint),
    count > 0 &&
      createElement(
        "div.card.scroll",
        { tabindex: 0 },
        createElement(
          "table",
          createElement("thead", createElement("tr", headerCells)),
          createElement(
            "tbody",
            rows.map((row) => createElement("tr", row.map(renderCell))),
          ),
        ),
      ),
  ];
}
