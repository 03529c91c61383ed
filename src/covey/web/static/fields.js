// The options, drawn from the server's description of them.

import { byId, fillMenu, make } from "./dom.js";
import { ask, failure, setup } from "./server.js";
import { applies, choicesOf, currentJob, filledOptions, setJob, setOptions } from "./settings.js";
import { on, remember, state, tell } from "./state.js";

const PLACES = ["main", "more", "reading"];
let fields = [];
let drawnJob = null;
let columnNames = [];
let sourceNames = [];

const chip = (name, onclick) =>
  make("button", { type: "button", className: "chip", ariaLabel: `Remove ${name}`, onclick }, `${name} ×`);

/** Each kind of control makes its input, and says how to show a value in it. */
const KINDS = {
  text(control, set) {
    const placeholder = control.default ?? (control.name === "k" ? "Covey decides" : "");
    const input = make("input", { placeholder, autocomplete: "off", spellcheck: false });
    // Each key is remembered, but only a finished entry is acted on.
    input.oninput = () => remember({ options: { ...state.options, [control.name]: input.value } });
    input.onchange = () => set(input.value);
    return { input, show: (value = "") => input.value === value || (input.value = value) };
  },
  switch(control, set) {
    const input = make("input", { type: "checkbox", onchange: () => set(input.checked) });
    return { input, show: (value) => (input.checked = value ?? control.default) };
  },
  choice(control, set) {
    const input = make("select", { onchange: () => set(input.value) });
    const show = (value = control.default) => {
      const choices = choicesOf(control);
      const unset = control.default === null ? [["", "Default"]] : [];
      fillMenu(input, [...unset, ...Object.entries(choices)], value in choices ? value : "");
    };
    return { input, show };
  },
  file(control, set) {
    const chooser = make("input", { type: "file", hidden: true });
    const input = make("button", { type: "button", onclick: () => chooser.click() }, "Choose a file");
    const chosen = make("div");
    chooser.onchange = async () => {
      const [[file], { table }] = [chooser.files, state];
      const path = `${table.path}/attachments?name=${encodeURIComponent(file.name)}`;
      chooser.value = "";
      try {
        if (file.size > setup.limit.bytes) throw failure(setup.limit.message);
        const { label } = await ask("POST", path, file);
        if (table === state.table) set(label);
      } catch (error) {
        tell("run-fault", error.fault);
      }
    };
    const remove = () => {
      set(null);
      input.focus();
    };
    const show = (label) => chosen.replaceChildren(label ? chip(label, remove) : "");
    return { input, show, extra: [chooser, chosen] };
  },
  column(control, set) {
    const input = make("select", { onchange: () => set(input.value) });
    const show = (value = "") => {
      // A long table that is followed over time keeps any column that says who or when.
      const isKey = ["id", "time"].includes(control.name) && currentJob().name === "track";
      // A weight that varies within an entity weighs its lines, so the pivoted table lacks it.
      const ofLines = control.name === "weight" ? sourceNames : [];
      const names = isKey ? sourceNames : [...ofLines, ...columnNames];
      const choices = new Map(["", ...names, value].map((name) => [name, name || "Not set"]));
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
    const remove = (name, chosen) => () => {
      set(chosen.filter((other) => other !== name));
      input.focus();
    };
    const show = (chosen = []) => {
      const others = columnNames.filter((name) => !chosen.includes(name));
      fillMenu(input, [["", "Add a column…"], ...others.map((name) => [name, name])], "");
      input.onchange = () => set([...chosen, input.value]);
      chips.replaceChildren(...chosen.map((name) => chip(name, remove(name, chosen))));
    };
    return { input, show, extra: [chips] };
  },
};

/** The columns that menus offer: those of the table, and those that it had before any pivot. */
export function offerColumns(names, beforePivot) {
  [columnNames, sourceNames] = [names, beforePivot];
  draw();
}

function field(control) {
  const set = (value) => setOptions({ [control.name]: value });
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

function drawJob(job) {
  drawnJob = job;
  byId("run").textContent = job.label;
  const jobs = setup.jobs.map(({ name, label }) => [name, label]);
  fillMenu(byId("option-job"), jobs, job.name);
  fields = job.controls.filter(({ place }) => PLACES.includes(place)).map(field);
  for (const place of PLACES) {
    byId(`fields-${place}`).replaceChildren(...at(place).map(({ element }) => element));
  }
}

function draw() {
  if (drawnJob !== currentJob()) drawJob(currentJob());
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

byId("option-job").onchange = ({ target }) => setJob(target.value);
on("settings", draw);
on("table", () => offerColumns([], []));
