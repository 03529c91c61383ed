// Ticking several columns, to give them all one role. Ticks outlast a search.

import { byId, counted, make, say } from "./dom.js";
import { remember, state } from "./state.js";

let tickable = []; // The columns whose role can be set.
let found = []; // Those of them that the search finds.
let anchor = null;

/** Offer each [label, apply] as a button. `apply(names)` is given the ticked columns. */
export function offerActions(actions) {
  for (const [label, apply] of actions) {
    const onclick = () => {
      apply(ticked());
      tick(state.ticked, false);
      byId("tick-all").focus({ preventScroll: true }); // The button itself is disabled now.
    };
    byId("set-ticked").append(make("button", { onclick }, label));
  }
}

/** A column's tick box. With Shift held, it also ticks those since the last one clicked. */
export function tickBox(name) {
  const box = make("input", { type: "checkbox", value: name, ariaLabel: `Tick ${name}` });
  box.onclick = ({ shiftKey }) => {
    const from = shiftKey && found.includes(anchor) ? anchor : name;
    const ends = [from, name].map((end) => found.indexOf(end));
    anchor = name;
    tick(found.slice(Math.min(...ends), Math.max(...ends) + 1), box.checked);
  };
  return box;
}

/** Bring the boxes and the bar above them up to date. */
export function showTicks(all = tickable, matching = found) {
  [tickable, found] = [all, matching];
  const chosen = new Set(ticked());
  for (const box of byId("columns").querySelectorAll("input")) box.checked = chosen.has(box.value);
  const seen = found.filter((name) => chosen.has(name)).length;
  byId("tick-all").checked = seen > 0 && seen === found.length;
  byId("tick-all").indeterminate = seen > 0 && seen < found.length;
  const unseen = seen < chosen.size ? `, ${chosen.size - seen} outside this search` : "";
  const count = `${counted(chosen.size, "column")} ticked${unseen}`;
  say("ticked-count", chosen.size ? count : "Tick several to set them together.");
  byId("untick").hidden = !chosen.size;
  for (const button of byId("set-ticked").children) button.disabled = !chosen.size;
}

function ticked() {
  const chosen = new Set(state.ticked);
  return tickable.filter((name) => chosen.has(name));
}

function tick(names, isTicked) {
  const changing = new Set(names);
  const others = state.ticked.filter((name) => !changing.has(name));
  remember({ ticked: isTicked ? [...others, ...names] : others });
  showTicks();
}

byId("tick-all").onchange = ({ target }) => tick(found, target.checked);
byId("untick").onclick = () => tick(state.ticked, false);
