// The mode, the stop button, and whatever stands in the robot's way.
import { $, make, write } from "./dom.js";
import { letGo } from "./drive.js";
import { ask, on, state } from "./link.js";

let stopping = false;
async function stop() {
  letGo();
  if (stopping) return;
  stopping = true;
  setTimeout(() => (stopping = false), 200);
  await ask("stop");
}
// A finger that slides off the button makes no click.
$("stop").onpointerdown = $("stop").onclick = stop;
addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop(), true);
$("resume").onclick = async () => (await ask("resume")) && $("text").focus({ preventScroll: true });

export const mode = () => (!state.online ? "offline" : (state.running?.control && state.status?.mode) || "waiting");

on("online running status robot problems", () => {
  const now = mode();
  const name = state.robot?.name ?? "lcil";
  write("name", name);
  write("mode", now === "teleop" ? "driven" : now);
  $("mode").dataset.mode = now;
  write("detail", now === "offline" ? "" : now === "waiting" ? "for the control node" : state.problems?.length ? "the sensors are not ready" : state.status.detail);
  document.title = `${now === "asking" ? "Asking! " : ""}${name} · lcil console`;
  document.body.classList.toggle("offline", !state.online);
  $("offline").hidden = state.online;
  $("stopped").hidden = now !== "stopped";
});

on("online running problems", () => {
  const problems = (state.online && state.running?.control && state.problems) || [];
  $("problems").hidden = !problems.length;
  $("problems").replaceChildren(...problems.map((text) => make("p", {}, text)));
});

new ResizeObserver(() => document.documentElement.style.setProperty("--top", `${$("top").offsetHeight}px`)).observe($("top"));
