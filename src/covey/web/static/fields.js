// The options, drawn from the server's description of them.

import { byId, fillMenu, make } from "./dom.js";
import { state } from "./state.js";

const PLACES = ["main", "more", "reading"];
let fields = [];
let columnNames = [];

/** Each kind of control makes its input, and says how to show a value in it. */
const KINDS = {
  text(control, set) {
    const placeholder = control.default ?? (control.name === "k" ? "Covey decides" : "");
    const input = make("input", { placeholder, autocomplete: "off", spellcheck: false });
    input.onchange = () => set(input.value.trim() || input.value); // A separator may be a space.
    return {
      input,
      show: (value) => input === document.activeElement || (input.value = value ?? ""),
    };
  },
  switch(control, set) {
    const input = make("input", { type: "checkbox", onchange: () => set(input.checked) });
    return { input, show: (value) => (input.checked = value ?? control.default) };
  },
  choice(control, set) {
    const input = make("select", { onchange: () => set(input.value) });
    const show = (value = control.default) => {
      const choices = control.method_choices[method()] ?? control.choices;
      const unset = control.default === null ? [["", "Default"]] : [];
      fillMenu(input, [...unset, ...Object.entries(choices)], value in choices ? value : "");
      if (!(value in choices)) delete state.options[control.name]; // It was another method's.
    };
    return { input, show };
  },
  column(control, set) {
    const input = make("select", { onchange: () => set(input.value) });
    const show = (value = "") => {
      const choices = new Map(["", ...columnNames, value].map((name) => [name, name || "Not set"]));
      if (control.name === "id") choices.set("none", "No names");
      fillMenu(input, [...choices], value);
    };
    return { input, show };
  },
  columns(control, set) {
    const input = make("select");
    // In a closed menu an arrow key would choose, and so add, the first column.
    input.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow") || !input.showPicker) return;
      event.preventDefault();
      input.showPicker();
    };
    const chips = make("div");
    const chip = (name, chosen) => {
      const onclick = () => {
        set(chosen.filter((other) => other !== name));
        input.focus();
      };
      const properties = {
        type: "button",
        className: "chip",
        ariaLabel: `Remove ${name}`,
        onclick,
      };
      return make("button", properties, `${name} ×`);
    };
    const show = (chosen = []) => {
      const others = columnNames.filter((name) => !chosen.includes(name));
      fillMenu(input, [["", "Add a column…"], ...others.map((name) => [name, name])], "");
      input.onchange = () => set([...chosen, input.value]);
      chips.replaceChildren(...chosen.map((name) => chip(name, chosen)));
    };
    return { input, show, extra: [chips] };
  },
};

/** Draw a job's controls. `changed(control)` hears of each edit. */
export function drawFields(controls, changed) {
  fields = controls.filter(({ place }) => PLACES.includes(place)).map((c) => field(c, changed));
  for (const place of PLACES) {
    byId(`fields-${place}`).replaceChildren(...at(place).map(({ element }) => element));
  }
  showValues();
}

/** The columns that menus offer. */
export function offerColumns(names) {
  columnNames = names;
  showValues();
}

/** The options that are filled in and apply to the chosen method. */
export function filledOptions() {
  const filled = fields.filter(
    (each) => applies(each.control) && each.control.name in state.options,
  );
  return Object.fromEntries(
    filled.map(({ control }) => [control.name, state.options[control.name]]),
  );
}

/** A message as nodes, in which each command-line flag is a link to its field.
 *  Faults keep the command line's words. A remark can name the field's "label" instead. */
export function linked(message, wording = "flag") {
  return message.split(/(?<![\w"-])(--[a-z][a-z-]*[a-z])/).map((part) => {
    const found = fields.find(({ control }) => control.flag === part);
    if (!found) return part;
    const { control, input } = found;
    const properties = { type: "button", className: "link", title: `Go to “${control.label}”` };
    return make("button", { ...properties, onclick: () => reveal(input) }, control[wording]);
  });
}

function field(control, changed) {
  const set = (value) => {
    if (value === control.default || value.length === 0) delete state.options[control.name];
    else state.options[control.name] = value;
    showValues();
    changed(control);
  };
  const { input, show, extra = [] } = KINDS[control.kind](control, set);
  input.id = `option-${control.name}`;
  const label = make("label", { htmlFor: input.id }, control.label);
  const element = make("div", { className: "field" }, label);
  if (control.kind === "switch") label.prepend(input);
  else element.append(input, ...extra);
  // A menu's help lists what may be typed, which the menu itself says better.
  if (control.kind !== "choice") {
    element.append(make("p", { className: "hint", id: `${input.id}-help` }, control.help));
    input.setAttribute("aria-describedby", `${input.id}-help`);
  }
  return { control, element, input, show };
}

const at = (place) => fields.filter(({ control }) => control.place === place);
const method = () => state.options.method ?? "auto";
const applies = ({ methods }) => !methods || methods.includes(method());

function showValues() {
  for (const { control, element, show } of fields) {
    element.hidden = !applies(control);
    show(state.options[control.name]);
  }
  const filled = filledOptions();
  for (const place of ["more", "reading"]) {
    const count = at(place).filter(({ control }) => control.name in filled).length;
    byId(`count-${place}`).textContent = count ? `${count} set` : "";
  }
}

function reveal(input) {
  input.closest("details")?.setAttribute("open", "");
  input.focus();
}
