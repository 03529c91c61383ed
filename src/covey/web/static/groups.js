// The third screen: the report, the groups' names and the downloads.

import { byId, counted, make } from "./dom.js";
import { ask, request } from "./server.js";
import { state } from "./state.js";

let shownNames = [];
let saving = Promise.resolve(true);

export function setUpGroups(files) {
  byId("downloads").replaceChildren(...files.map(downloadButton));
  byId("names").onsubmit = (event) => {
    event.preventDefault();
    saveNames();
  };
}

/** Show the finished run in `state`, whose groups these are. */
export function showGroups(groups) {
  shownNames = groups.map(({ name }) => name);
  byId("name-list").replaceChildren(...groups.map(nameBox));
  for (const id of ["names-fault", "names-saved", "download-fault"]) byId(id).textContent = "";
  showReport();
}

/** A new frame each time, because loading into the old one would add to the Back button's history. */
function showReport() {
  const src = `${state.finished}/report`;
  byId("open-report").href = src;
  byId("report").querySelector("iframe")?.remove();
  byId("report").append(make("iframe", { title: "Report", src }));
}

function nameBox({ name, rows, found_name }, number) {
  const box = make("textarea", { id: `name-${number}`, value: name, placeholder: found_name });
  box.oninput = () => (byId("names-saved").textContent = "");
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    saveNames();
  };
  const text = `Group ${number} · ${counted(rows, "row")}`;
  return make("li", {}, make("label", { htmlFor: box.id, className: "hint" }, text), box);
}

/** Resolves to whether the server now has the names that are typed. */
function saveNames() {
  saving = saving.then(async () => {
    const boxes = [...byId("name-list").querySelectorAll("textarea")];
    const typed = boxes.map((box) => box.value.replace(/\s*\n\s*/g, " "));
    byId("names-fault").textContent = "";
    if (typed.every((name, number) => name === shownNames[number])) return true;
    try {
      const { groups } = await ask("PUT", `${state.finished}/names`, typed);
      shownNames = groups.map(({ name }) => name);
      boxes.forEach((box, number) => (box.value = shownNames[number]));
      byId("names-saved").textContent = "Saved";
      showReport();
      return true;
    } catch (error) {
      byId("names-fault").textContent = error.message;
      byId("names-fault").scrollIntoView({ block: "nearest" });
      return false;
    }
  });
  return saving;
}

function downloadButton({ name, label, help }, position) {
  const hint = make("small", {}, help);
  const button = make("button", { className: position ? "" : "primary" }, label, hint);
  button.onclick = async () => {
    if (button.ariaBusy === "true") return;
    [button.ariaBusy, hint.textContent] = ["true", "Preparing…"];
    byId("download-fault").textContent = "";
    try {
      if (await saveNames()) await download(name);
    } catch (error) {
      byId("download-fault").textContent = error.message;
    }
    [button.ariaBusy, hint.textContent] = ["false", help];
  };
  return button;
}

async function download(name) {
  const contents = await (await request("GET", `${state.finished}/files/${name}`)).blob();
  const href = URL.createObjectURL(contents);
  make("a", { href, download: `${state.table.name.replace(/\.\w+$/, "")}-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
