// The trained model and those that were learned from it.
import { $, make, toast, write } from "./dom.js";
import { ask, on, state } from "./link.js";

const nameOf = (folder) => folder.split("/").at(-1);
let listed;

on("models status running", () => {
  const inUse = state.status?.model ?? "";
  const models = (state.running?.learner && state.models?.models) || [];
  if (listed === (listed = JSON.stringify([inUse, models]))) return;
  write("model-count", inUse && `${nameOf(inUse)} in use`);
  const rows = models.map(({ folder, made, taught, episodes }, at) => {
    const added = at ? taught.filter((sentence) => !models[at - 1].taught.includes(sentence)) : [];
    const when = at ? `learned ${new Date(1000 * made).toLocaleString([], { dateStyle: "short", timeStyle: "short" })}` : "trained";
    const facts = [when, `${taught.length} commands`, `${episodes} episodes`, ...added.map((sentence) => `new: ${sentence}`)];
    return make("li", { title: folder },
      make("div", {}, make("p", {}, nameOf(folder)), make("p", { className: "hint" }, facts.join(" · "))),
      make("strong", {}, nameOf(folder) === nameOf(inUse) ? "in use" : ""));
  });
  $("model-list").replaceChildren(...(rows.length ? rows.reverse() : [make("li", { className: "hint" }, "Nothing is being learned.")]));
  $("roll-back").disabled = models.length < 2;
  write("roll-back", models.length < 2 ? "Roll back" : `Roll back to ${nameOf(models.at(-2).folder)}`);
});

// It sets episodes aside, so it takes two presses. A dialog would block the stop button.
let armedUntil = 0;
$("roll-back").onclick = () => {
  if (performance.now() < armedUntil) return (armedUntil = 0), ask("roll_back").then((done) => done && toast("Rolled back."));
  armedUntil = performance.now() + 5000;
  toast("Press again to roll back. The episodes that were learned since are set aside.");
};
