// Ticking several columns, to give them all one role.

import { byId, make } from "./dom.js";

let anchor = null;

const boxes = () => [...byId("columns").querySelectorAll("input:enabled")];
const ticked = () => boxes().filter((box) => box.checked);

/** Offer each [value, label] as a button. `apply(names, value)` is given the ticked columns. */
export function setUpTicks(choices, apply) {
  byId("tick-all").onchange = ({ target }) => tick(boxes(), target.checked);
  for (const [value, label] of choices) {
    const onclick = () => {
      apply(
        ticked().map((box) => box.value),
        value,
      );
      tick(boxes(), false);
      byId("tick-all").focus({ preventScroll: true }); // The button itself is disabled now.
    };
    byId("set-ticked").append(make("button", { onclick }, label));
  }
}

/** A column's tick box. With Shift held, it also ticks those since the last one clicked. */
export function tickBox(name) {
  const box = make("input", { type: "checkbox", value: name, ariaLabel: `Tick ${name}` });
  box.onclick = ({ shiftKey }) => {
    const all = boxes();
    const ends = [box, shiftKey && all.includes(anchor) ? anchor : box].map((end) =>
      all.indexOf(end),
    );
    anchor = box;
    tick(all.slice(Math.min(...ends), Math.max(...ends) + 1), box.checked);
  };
  return box;
}

/** Bring the bar above the list up to date. */
export function showTicks() {
  const count = ticked().length;
  byId("tick-all").checked = count > 0 && count === boxes().length;
  byId("tick-all").indeterminate = count > 0 && count < boxes().length;
  byId("ticked-count").textContent = count
    ? `${count} ticked. Shift-click ticks a range.`
    : "Tick several to set them together.";
  for (const button of byId("set-ticked").children) button.disabled = !count;
}

function tick(chosen, isTicked) {
  for (const box of chosen) box.checked = isTicked;
  showTicks();
}
