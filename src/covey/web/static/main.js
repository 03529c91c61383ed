// The three steps: choose a file, check its columns and run, read the groups.

import { byId } from "./dom.js";
import { linked } from "./fields.js";
import { setUpGroups, showGroups } from "./groups.js";
import { ask, request } from "./server.js";
import { startAfresh, state } from "./state.js";
import { openTable, setUpTable, settledOptions } from "./table.js";
import { follow, waitFor } from "./waiting.js";

const setup = await ask("GET", "/api/setup");

/** Show the screen that the address names, if there is something to show on it. */
function showScreen() {
  const ready = { start: true, table: state.table, groups: state.finished };
  const wanted = location.hash.slice(1);
  const current = ready[wanted] ? wanted : "start";
  for (const [screen, isReady] of Object.entries(ready)) {
    const step = byId(`step-${screen}`);
    if (isReady) step.href = `#${screen}`;
    else step.removeAttribute("href");
    step.ariaCurrent = screen === current ? "step" : null;
    byId(`screen-${screen}`).hidden = screen !== current;
  }
  document.title = current === "start" ? "Covey" : `${state.table.name} · Covey`;
  byId(`screen-${current}`).querySelector("h1").focus();
  scrollTo(0, 0);
}

function goTo(screen) {
  if (location.hash !== `#${screen}`) history.pushState(null, "", `#${screen}`);
  showScreen();
}

function backToStart(error) {
  if (error.forgotten) startAfresh(null);
  goTo("start");
  byId("start-fault").textContent = error.message;
}

/** Send a file, or ask for the example, in place of the table that this tab held. */
async function takeTable(title, path, file) {
  byId("start-fault").textContent = "";
  try {
    const held = await waitFor(title, (signal) => ask("POST", path, file, signal));
    if (!held) return;
    if (state.table) await request("DELETE", state.table.path);
    startAfresh({ path: `/api/tables/${held.key}`, name: held.name });
    openTable();
    goTo("table");
  } catch (error) {
    backToStart(error);
  }
}

async function takeFiles([file, ...others]) {
  if (!file || byId("waiting").open) return;
  const refuse = (message) => backToStart(new Error(message));
  if (others.length) return refuse("Covey takes one file at a time here. Drop just one.");
  if (file.size > setup.limit.bytes) return refuse(setup.limit.message);
  const isReadable = await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => false);
  if (!isReadable) return refuse(`${file.name} cannot be opened. Give a file, not a folder.`);
  takeTable(`Opening ${file.name}`, `/api/tables?name=${encodeURIComponent(file.name)}`, file);
}

async function startRun(signal) {
  const options = await settledOptions();
  if (!options) return null;
  byId("run-fault").replaceChildren();
  const { key } = await ask("POST", `${state.table.path}/runs?job=${state.job}`, options);
  state.running = `${state.table.path}/runs/${key}`;
  return follow(state.running, signal);
}

/** Wait for a run, and show its groups or its fault. */
async function conclude(work) {
  try {
    const status = await waitFor("Finding the groups", work);
    if (status) {
      state.finished = state.running;
      goTo("groups");
      showGroups(status.groups);
    }
  } catch (error) {
    if (error.forgotten) backToStart(error);
    else byId("run-fault").replaceChildren(...linked(error.message));
  }
  state.running = null;
}

/** After a reload, carry on where the tab was. */
async function resume() {
  openTable();
  if (state.finished) {
    const status = await ask("GET", state.finished).catch(() => null);
    if (status) showGroups(status.groups);
    else state.finished = null;
    showScreen();
  }
  if (state.running) conclude((signal) => follow(state.running, signal));
}

function acceptDrops() {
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
}

setUpTable(setup.jobs, backToStart);
setUpGroups(setup.downloads);
acceptDrops();
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  takeFiles(target.files);
  target.value = ""; // So that the same file, once mended, can be chosen again.
};
byId("example").onclick = () => takeTable("Opening the example", "/api/example");
byId("settings").onsubmit = (event) => {
  event.preventDefault();
  conclude(startRun);
};
addEventListener("hashchange", showScreen);
showScreen();
if (state.table) resume();
