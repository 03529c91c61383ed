// The strips that tell of long work. They block nothing, and never take the focus.

import { byId } from "./dom.js";

/** Show the strip "opening" or "running". Without a `share` its bar only shows that work goes on. */
export function showProgress(id, { title, detail = "", time = "", share, action, onAction }) {
  const strip = byId(id);
  if (!strip.firstChild) strip.append(byId("strip").content.cloneNode(true));
  strip.hidden = false;
  for (const [part, text] of Object.entries({ title, detail, time, action })) {
    const element = strip.querySelector(`.${part}`);
    if (element.textContent !== text) element.textContent = text; // Else it is read out again.
  }
  const bar = strip.querySelector("progress");
  if (share) bar.value = share;
  else bar.removeAttribute("value");
  strip.querySelector(".action").onclick = onAction;
}

export const hideProgress = (id) => (byId(id).hidden = true);
