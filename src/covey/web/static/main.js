// The three steps: choose a file, check its columns and run, read the groups.
// Each module connects its own part of the page, and draws it again when it is told of a change.

import "./files.js";
import "./groups.js";
import "./revisions.js";
import "./run-list.js";
import "./table.js";
import { showScreen } from "./screens.js";
import { tell } from "./state.js";

tell("table");
showScreen();
