// The client for the server's JSON API.
import { buildUrl } from "./dom.js";

async function readResponse(pendingResponse) {
  const response = await pendingResponse.catch(() =>
    Promise.reject(new Error("kg serve is not responding.")),
  );
  if (!response.ok) throw new Error(await response.text());
  const value = await response.json();
  if (value.error) throw new Error(value.error);
  return value;
}

export const fetchView = (view, parameters = {}) =>
  readResponse(fetch(buildUrl(`/api/${view}`, parameters)));
export const runQuery = (request) =>
  readResponse(fetch("/api/query", { method: "POST", body: JSON.stringify(request) }));

/** Fetch all rows of the query `request`, as objects. */
export async function fetchRows(request) {
  const { columns, rows } = await runQuery({ ...request, format: "all" });
  return rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
}

/** Fetch the paths of the stale pages and of the outdated pages. */
export async function fetchFreshness() {
  const rows = await fetchRows({
    text: `#+ param: today date = today
      SELECT ?page ?state { GRAPH kg:freshness {
        { ?page kg:staleOn ?day FILTER (?day <= ?today) BIND ("stale" AS ?state) }
        UNION { ?page kg:outdatedBy ?cause BIND ("outdated" AS ?state) } } }`,
  });
  const getPagesWithState = (state) =>
    new Set(rows.filter((row) => row.state === state).map((row) => row.page));
  return { stale: getPagesWithState("stale"), outdated: getPagesWithState("outdated") };
}
