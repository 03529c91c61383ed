// The third screen's report and downloads.

import { byId, make, say } from "./dom.js";
import { useControl } from "./messages.js";
import { hasDrafts, saveNames } from "./names.js";
import { runNumbered, runPath } from "./runs.js";
import { screen } from "./screens.js";
import { request, setup } from "./server.js";
import { on, remember, state } from "./state.js";

let frame = null; // The latest. Under new names, the one before stays until this one is drawn.
let drawn = {};

/** A new frame each time, because loading into the old one would add to the Back button's history. */
function showReport() {
  const groups = screen === "groups" && runNumbered(state.shown)?.groups;
  const path = groups ? `${runPath(state.shown)}/report` : null;
  const names = JSON.stringify(groups);
  if (path === drawn.path && names === drawn.names) return;
  if (path !== drawn.path) frames().forEach((each) => each.remove());
  drawn = { path, names, number: state.shown };
  if (!path) return;
  byId("open-report").href = path;
  const view = encodeURIComponent(JSON.stringify(state.views[state.shown] ?? {}));
  frame = make("iframe", { title: "Report", src: `${path}?view=${view}` });
  byId("report").prepend(frame);
}

const frames = () => [...byId("report").querySelectorAll("iframe")];

addEventListener("message", ({ source, data }) => {
  if (!frames().some(({ contentWindow }) => contentWindow === source)) return;
  if (data.control) return useControl(data.control);
  remember({ views: { ...state.views, [drawn.number]: data.view } });
  if (source !== frame.contentWindow) return;
  for (const each of frames()) if (each !== frame) each.remove();
});

/** Resolves to whether the names are saved. If they are refused, the reason comes into view. */
async function namesAreSaved() {
  const isSaved = await saveNames();
  if (!isSaved) byId("names-fault").scrollIntoView({ block: "nearest" });
  return isSaved;
}

async function openInFull(event) {
  if (!hasDrafts() || event.button > 1) return;
  event.preventDefault();
  const { href } = event.currentTarget;
  const tab = open(); // After the wait, a browser would block it.
  if (!(await namesAreSaved())) return tab.close();
  tab.opener = null;
  tab.location = href;
}

function downloadButton({ name, label, help }, position) {
  const hint = make("small", {}, help);
  const button = make("button", { className: position ? "" : "primary" }, label, hint);
  button.onclick = async () => {
    if (button.ariaBusy === "true") return;
    [button.ariaBusy, hint.textContent] = ["true", "Preparing…"];
    say("download-fault", "");
    const path = `${runPath(state.shown)}/files/${name}`;
    const file = `${state.table.name.replace(/\.\w+$/, "")}-${name}`;
    try {
      if (await namesAreSaved()) await download(path, file);
    } catch (error) {
      say("download-fault", error.message);
    }
    [button.ariaBusy, hint.textContent] = ["false", help];
  };
  return button;
}

async function download(path, file) {
  const href = URL.createObjectURL(await (await request("GET", path)).blob());
  make("a", { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

byId("downloads").replaceChildren(...setup.downloads.map(downloadButton));
byId("open-report").onclick = byId("open-report").onauxclick = openInFull;
on("runs", showReport);
on("screen", showReport);
