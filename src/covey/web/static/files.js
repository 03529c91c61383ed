// The first screen. A file becomes the tab's table only once it has been read.

import { byId, make } from "./dom.js";
import { useControl, worded } from "./messages.js";
import { hideProgress, showProgress } from "./progress.js";
import { goTo } from "./screens.js";
import { ask, failure, setup } from "./server.js";
import { earlier, on, state, switchTo } from "./state.js";

let opening = null;

/** Send a file, or ask for the example. */
async function takeTable(title, path, file) {
  opening?.abort();
  const attempt = (opening = new AbortController());
  byId("start-fault").replaceChildren();
  showProgress("opening", { title, action: "Cancel", onAction: () => attempt.abort() });
  let table;
  try {
    const { key, name } = await ask("POST", path, file, attempt.signal);
    table = { path: `/api/tables/${key}`, name };
    const { job, options } = state.lost?.name === name ? state.lost : { options: {} };
    const plan = await ask("POST", `${table.path}/plan`, {}, attempt.signal);
    switchTo({ table, job, options }, plan);
    goTo("table");
  } catch (error) {
    if (!attempt.signal.aborted) refuse(error, table);
  }
  if (attempt === opening) hideProgress("opening");
}

/** Show why there is no new table. One that a reading option may mend can still be opened. */
function refuse({ fault }, table) {
  const open = (control) => {
    byId("start-fault").replaceChildren();
    switchTo({ table });
    useControl(control);
  };
  const readingOptions = { text: "Reading options", field: "header", settings: {} };
  const more = table && fault.every((part) => !part.field) ? [" ", readingOptions] : [];
  goTo("start");
  byId("start-fault").replaceChildren(...worded([...fault, ...more], open));
}

async function takeFiles([file, ...others]) {
  if (!file) return;
  if (others.length) return refuse(failure("Covey takes one file at a time here. Drop just one."));
  if (file.size > setup.limit.bytes) return refuse(failure(setup.limit.message));
  const isReadable = await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => false);
  if (!isReadable) {
    return refuse(failure(`${file.name} cannot be opened. Give a file, not a folder.`));
  }
  takeTable(`Opening ${file.name}`, `/api/tables?name=${encodeURIComponent(file.name)}`, file);
}

/** List the tab's tables, each with its settings and runs. */
function listTables() {
  const entry = (kept) => {
    const onclick = () => {
      if (kept !== state) switchTo(kept);
      goTo(state.shown ? "groups" : "table");
    };
    return make("li", {}, make("button", { className: "link", onclick }, kept.table.name));
  };
  const tables = [state, ...earlier].filter(({ table }) => table);
  byId("table-list").replaceChildren(...tables.map(entry));
  byId("tables").hidden = !tables.length;
}

const highlight = (isOn) => document.body.classList.toggle("dragging", isOn);
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  highlight(true);
});
addEventListener("dragleave", () => highlight(false));
addEventListener("drop", (event) => {
  highlight(false);
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  takeFiles(event.dataTransfer.files);
});

byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  takeFiles(target.files);
  target.value = ""; // So that the same file, once mended, can be chosen again.
};
byId("example").onclick = () => takeTable("Opening the example", "/api/example");
on("table", listTables);
on("refused", refuse);
