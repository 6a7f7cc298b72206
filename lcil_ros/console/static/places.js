// The named places, free driving, and the picture that the robot makes for.
import { choose } from "./commands.js";
import { $, make, onSubmit, write } from "./dom.js";
import { ask, on, state } from "./link.js";
import { record } from "./teaching.js";

on("places", () => {
  write("place-count", state.places.length ? String(state.places.length) : "");
  $("place-list").replaceChildren(...state.places.map(({ name, command, picture }) =>
    make("button", { onclick: () => choose(command) }, picture && make("img", { src: picture, alt: "" }), name)));
  $("places").open ||= state.places.length > 0;
});

on("waypoint online", () => {
  $("waypoint").hidden = !(state.online && state.waypoint);
  if (state.waypoint) $("waypoint-picture").src = state.waypoint;
});

$("free-driving").onclick = () => record("free driving");
onSubmit("name-form", async () => {
  if (await ask("name_place", { name: $("place-name").value }, true)) $("place-name").value = "";
});
