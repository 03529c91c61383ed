// Messages, which the server gives as a list of texts and controls.

import { byId, make } from "./dom.js";
import { goTo } from "./screens.js";
import { takeAdvice } from "./settings.js";

/** A message as nodes. `onUse(control)` is called when one of its controls is pressed. */
export function worded(parts, onUse = useControl) {
  return parts.map((part) => {
    if (typeof part === "string") return part;
    const className = part.field ? "link" : "advice";
    return make("button", { type: "button", className, onclick: () => onUse(part) }, part.text);
  });
}

/** Fill in what a control suggests, and lead to its field. */
export function useControl(control) {
  takeAdvice(control);
  goTo("table");
  const field = control.field
    ? (byId(`option-${control.field}`) ?? byId("column-search"))
    : byId("run");
  field.closest("details")?.setAttribute("open", "");
  field.focus();
}
