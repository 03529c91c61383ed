// The second screen: how the table was read, and the settings of a run.

import { columnOptions, keepWishesFor, setUpColumns, showColumns, useOption } from "./columns.js";
import { byId, counted, fillMenu, make } from "./dom.js";
import { drawFields, filledOptions, linked, offerColumns } from "./fields.js";
import { ask } from "./server.js";
import { state } from "./state.js";

const MOST_PREVIEWED = 200;

let jobs;
let onForgotten;
let latest = Promise.resolve(true);
let edits = 0;
let isPreviewStale = true;
let use = null;

/** Connect the screen. `forgotten(error)` is called if the server has lost the table. */
export function setUpTable(offered, forgotten) {
  [jobs, onForgotten] = [offered, forgotten];
  setUpColumns(refresh);
}

/** Show the table in `state`. Resolves once it has been read, or refused. */
export function openTable() {
  byId("table-name").textContent = state.table.name;
  byId("screen-table").classList.add("unread");
  byId("reading-options").open = false;
  byId("column-search").value = "";
  byId("table-fault").replaceChildren();
  showColumns({ columns: [] });
  drawJob();
  isPreviewStale = true;
  return refresh();
}

/** The options for a run, once the last edit has taken effect. Null if one of them is at fault. */
export async function settledOptions() {
  const isSound = (await latest) || (await refresh()); // Reading again shows the fault again.
  return isSound ? currentOptions() : null;
}

const currentOptions = () => ({ ...filledOptions(), ...columnOptions(), use });

function drawJob() {
  const job = jobs.find(({ name }) => name === state.job) ?? jobs[0];
  state.job = job.name;
  byId("run").textContent = job.label;
  drawFields(job.controls, ({ rereads }) => {
    byId("run-fault").replaceChildren();
    isPreviewStale ||= rereads === "table";
    if (rereads) refresh();
  });
  if (jobs.length > 1) drawJobMenu();
}

function drawJobMenu() {
  const menu = byId("job") ?? make("select", { id: "job" });
  fillMenu(
    menu,
    jobs.map(({ name, label }) => [name, label]),
    state.job,
  );
  menu.onchange = () => {
    state.job = menu.value;
    drawJob();
    refresh();
  };
  if (menu.isConnected) return;
  const label = make("label", { htmlFor: menu.id }, "What to do");
  byId("job-choice").append(make("div", { className: "field" }, label, menu));
}

/** Read the table again. Readings queue up, and one that a later edit has overtaken is dropped. */
function refresh() {
  const edit = ++edits;
  const isCurrent = () => edit === edits;
  byId("run-fault").replaceChildren();
  byId("table-size").textContent = "Reading…";
  latest = latest.then(async () => {
    try {
      if (isCurrent()) await read(isCurrent);
      return true;
    } catch (error) {
      if (isCurrent()) showFault(error);
      return false;
    }
  });
  return latest;
}

async function read(isCurrent) {
  if (isPreviewStale) {
    const preview = await ask("POST", `${state.table.path}/preview`, filledOptions());
    if (!isCurrent()) return;
    const names = preview.columns.map(({ name }) => name);
    showPreview(preview.columns.slice(0, MOST_PREVIEWED));
    offerColumns(names);
    keepWishesFor(names);
    isPreviewStale = false;
    byId("screen-table").classList.remove("unread");
  }
  const inspect = () => ask("POST", `${state.table.path}/inspection`, currentOptions());
  use = null;
  let inspection = await inspect();
  use = useOption(inspection);
  if (use) inspection = await inspect();
  if (isCurrent()) showInspection(inspection);
}

function showPreview(columns) {
  const cell = (tag, { numeric }, text) => {
    const className = `${numeric ? "numeric" : ""} ${text === null ? "blank" : ""}`;
    return make(tag, { className, title: text ?? "" }, text ?? "blank");
  };
  const line = (cells) => make("tr", {}, ...cells);
  byId("preview").replaceChildren(
    line(columns.map((column) => cell("th", column, column.name))),
    ...columns[0].cells.map((_, at) => line(columns.map((c) => cell("td", c, c.cells[at])))),
  );
}

function showInspection(inspection) {
  const { rows, rows_clustered, columns, caveats, notes } = inspection;
  byId("table-fault").replaceChildren();
  byId("table-size").textContent = `${counted(rows, "row")}, ${counted(columns.length, "column")}`;
  for (const [id, remarks] of Object.entries({ caveats, notes })) {
    byId(id).replaceChildren(
      ...remarks.map((remark) => make("li", {}, ...linked(remark, "label"))),
    );
  }
  showColumns(inspection);
  const used = counted(columns.filter(({ use }) => use === "cluster").length, "column");
  const extent = use ? "your" : "up to"; // Covey may drop some of its own choice.
  byId("plan").textContent = `in ${counted(rows_clustered, "row")}, by ${extent} ${used}`;
}

/** A fault in reading replaces the table. Any other appears by the button, which is always seen. */
function showFault(error) {
  if (error.forgotten) return onForgotten(error);
  byId("table-size").textContent = "";
  byId("plan").textContent = "";
  if (!isPreviewStale) return byId("run-fault").replaceChildren(...linked(error.message));
  byId("screen-table").classList.add("unread");
  byId("table-fault").replaceChildren(
    make("p", {}, ...linked(error.message)),
    make("p", {}, make("a", { href: "#start" }, "Choose another file")),
  );
}
