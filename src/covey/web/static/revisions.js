// One group more or fewer, and merging and splitting. Each makes a new run from the one shown.

import { byId, make, swatch } from "./dom.js";
import { worded } from "./messages.js";
import { runNumbered, runPath, startRun } from "./runs.js";
import { on, state } from "./state.js";

let drawnFor;

const ticked = () => [...byId("group-ticks").querySelectorAll(":checked")].map((box) => +box.value);

function draw() {
  const run = runNumbered(state.shown);
  if (!run?.groups) return;
  byId("revisions").hidden = run.options.method === "buddy";
  if (drawnFor !== runPath(run.number)) {
    drawnFor = runPath(run.number);
    byId("group-ticks").replaceChildren(...run.groups.map(tickBox));
    byId("revision-fault").replaceChildren();
  }
  run.groups.forEach(({ name }, at) => (byId("group-ticks").children[at].title = name));
  const [count, k] = [ticked().length, run.groups.length];
  byId("more").disabled = run.is_edited;
  byId("fewer").disabled = run.is_edited || k <= 2;
  byId("merge").disabled = count < 2 || count === k;
  byId("split").disabled = count !== 1;
}

function tickBox({ colour }, value) {
  const box = make("input", { type: "checkbox", value, ariaLabel: `Tick number ${value}` });
  return make("label", { onchange: draw }, box, swatch(colour), String(value));
}

for (const action of ["more", "fewer", "merge", "split"]) {
  const path = () => `${runPath(state.shown)}/revisions?action=${action}`;
  byId(action).onclick = () => startRun(path(), ticked(), "revision-fault");
}
on("runs", draw);
on("revision-fault", (fault) => byId("revision-fault").replaceChildren(...worded(fault ?? [])));
