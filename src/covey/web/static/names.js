// The groups' names. What is typed is a draft, kept in the tab until the server has that very text.

import { byId, counted, make, say, swatch } from "./dom.js";
import { changeRun, runNumbered, runPath } from "./runs.js";
import { queue } from "./server.js";
import { on, remember, state } from "./state.js";

const inTurn = queue();
let drawnFor;

const draftsOf = (number) => (state.drafts[number] ??= {});
export const hasDrafts = () => Object.keys(draftsOf(state.shown)).length > 0;

/** Resolves to whether the server now has the names that are typed. */
export function saveNames() {
  const [number, path, drafts] = [state.shown, runPath(state.shown), draftsOf(state.shown)];
  return inTurn(async () => {
    const sent = { ...drafts };
    if (!Object.keys(sent).length) return true;
    try {
      await changeRun("PATCH", `${path}/names`, sent);
    } catch (error) {
      if (number === state.shown) say("names-fault", error.message);
      return false;
    }
    for (const group in sent) if (drafts[group] === sent[group]) delete drafts[group];
    remember();
    say("names-fault", "");
    say("names-saved", hasDrafts() ? "" : "Saved");
    draw();
    return true;
  });
}

/** The boxes are made once for a run, so that nothing disturbs the typing. */
function draw() {
  const groups = runNumbered(state.shown)?.groups;
  if (!groups) return;
  if (drawnFor !== runPath(state.shown)) {
    drawnFor = runPath(state.shown);
    byId("name-list").replaceChildren(...groups.map(nameBox));
    for (const id of ["names-fault", "names-saved"]) say(id, "");
    saveNames(); // Drafts may be left from before a reload.
  }
  groups.forEach(({ name }, group) => {
    const [box, text] = [byId(`name-${group}`), draftsOf(state.shown)[group] ?? name];
    if (box.value !== text) box.value = text;
  });
}

function nameBox({ rows, found_name, colour }, group) {
  const drafts = draftsOf(state.shown);
  const box = make("textarea", { id: `name-${group}`, placeholder: found_name });
  box.oninput = () => {
    drafts[group] = box.value.replace(/\s*\n\s*/g, " ");
    remember();
    say("names-saved", "");
  };
  box.onchange = saveNames;
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    saveNames();
  };
  const label = make("label", { htmlFor: box.id, className: "hint" }, swatch(colour));
  label.append(`Group ${group} · ${counted(rows, "row")}`);
  return make("li", {}, label, box);
}

byId("names").onsubmit = (event) => {
  event.preventDefault();
  saveNames();
};
byId("rename").onclick = () => byId("name-0").focus();
on("runs", draw);
