// Typed commands, the taught ones, and what came of each.
import { $, make, onSubmit, write } from "./dom.js";
import { ask, on, state } from "./link.js";

onSubmit("say-form", async () => {
  const text = $("text").value;
  if ((await ask("say", { text })) && $("text").value === text) $("text").value = "";
});
$("confirm").onclick = () => (($("confirm").hidden = true), ask("confirm", {}, true));

// Fills the box and does not send, so that no stray touch starts the robot.
export function choose(sentence) {
  $("text").value = $("lesson").value = sentence;
  $("say-form").querySelector("button").focus();
}

let listed;
on("status", () => {
  const { taught, read_back: readBack, mode, detail, model } = state.status;
  $("confirm").hidden = !(mode === "idle" && detail === "done");
  write("read-back", readBack && `The policy reads its command as “${readBack}”.`);
  if (listed === (listed = JSON.stringify([taught, model]))) return;
  const chips = taught.map((sentence) => make("button", { onclick: () => choose(sentence) }, sentence));
  const advice = "No model is loaded. Record some takes, run lcil train, and start again with --model.";
  $("taught").replaceChildren(...(model ? chips : [make("p", { className: "hint" }, advice)]));
  $("meant").replaceChildren(...taught.map((sentence) => new Option(sentence, sentence)));
});

let shown = 0;
on("online", () => state.online && ((shown = 0), $("log").replaceChildren()));
on("log", () => {
  const log = $("log");
  for (const { number, kind, text } of state.log.filter((line) => line.number > shown)) {
    log.append(make("p", { className: kind }, text));
    shown = number;
  }
  while (log.children.length > state.log.length) log.firstChild.remove();
  log.scrollTop = log.scrollHeight;
});
