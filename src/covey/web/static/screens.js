// Which of the three steps is shown. The address says so, and each change is told as "screen".

import { byId } from "./dom.js";
import { state, tell } from "./state.js";

export let screen = null;

/** Show the screen that the address names, if there is something to show on it. */
export function showScreen() {
  const ready = { start: true, table: state.table, groups: state.shown };
  const wanted = location.hash.slice(1);
  const current = ready[wanted] ? wanted : state.table && wanted === "groups" ? "table" : "start";
  for (const [name, isReady] of Object.entries(ready)) {
    const step = byId(`step-${name}`);
    if (isReady) step.href = `#${name}`;
    else step.removeAttribute("href");
    step.ariaCurrent = name === current ? "step" : null;
    byId(`screen-${name}`).hidden = name !== current;
  }
  document.title = current === "start" ? "Covey" : `${state.table.name} · Covey`;
  if (current === screen) return;
  screen = current;
  byId(`screen-${current}`).querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, current === "table" ? state.top : 0);
  tell("screen");
}

export function goTo(name) {
  if (location.hash !== `#${name}`) history.pushState(null, "", `#${name}`);
  showScreen();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showScreen);
