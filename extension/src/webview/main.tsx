import "@vscode/codicons/dist/codicon.css";
import "./styles/base.css";
import "./styles/conversation.css";
import "./styles/goal.css";
import "./styles/composer.css";
import { render } from "preact";
import type { ToView } from "../messages";
import { App } from "./App";
import { ask, receive } from "./bridge";

window.addEventListener("message", (event: MessageEvent<ToView>) => receive(event.data));
// VS Code would take a file that enters for its editors, and the frame would navigate to one that is dropped.
for (const type of ["dragenter", "dragover", "drop"]) window.addEventListener(type, (event) => event.preventDefault());
void ask("ready").then((draft) => render(<App draft={draft} />, document.getElementById("app")!));
