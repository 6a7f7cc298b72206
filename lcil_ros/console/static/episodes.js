// Browsing, replaying, relabelling and deleting episodes. A replay never moves the robot.
import { $, drawing, make, onSubmit, polyline, toast, write } from "./dom.js";
import { ask, call, on, state } from "./link.js";

let page = 0, viewed = null, replay = null, playing;

function row(entry) {
  const { name, sentences, seconds, outcome, remark } = entry;
  const facts = [seconds !== null && `${seconds.toFixed(1)} s`, outcome, remark].filter(Boolean).join(" · ");
  const [label, onclick] = $("deleted").checked ? ["Restore", () => ask("restore", { name }, true)] : ["Open", () => open(entry)];
  const title = sentences[0] ?? name;
  return make("li", { title: name },
    make("div", {}, make("p", {}, title), make("p", { className: "hint" }, facts)),
    make("button", { className: "small", ariaLabel: `${label} ${title}`, onclick }, label));
}

async function list() {
  if (!$("episodes").open || !state.online) return;
  try {
    const found = await call("episodes", { page, deleted: $("deleted").checked });
    page = found.page;
    write("episode-count", String(found.count));
    const none = make("li", { className: "hint" }, "None yet.");
    $("episode-list").replaceChildren(...(found.count ? found.entries.map(row) : [none]));
    $("newer").disabled = page === 0;
    $("older").disabled = page === found.last;
  } catch (error) {
    toast(error.message, true);
  }
}

async function open(entry) {
  pause();
  [viewed, replay] = [entry, null];
  write("viewer-title", entry.sentences[0] ?? entry.name);
  write("viewer-note", "Reading…");
  $("sentences").value = entry.sentences.join("\n");
  $("outcome").value = entry.outcome;
  $("viewer-pictures").replaceChildren();
  $("viewer").hidden = false;
  drawing($("viewer-plot"));
  $("play").focus();
  try {
    const read = await call("replay", { name: entry.name });
    if (viewed !== entry) return;
    replay = read;
    Object.assign($("moment"), { max: replay.times.length - 1, value: 0 });
    $("viewer-pictures").append(...Object.keys(replay.pictures[0]).map((name) => make("img", { alt: `Recorded picture of ${name}` })));
    play();
  } catch (error) {
    if (viewed === entry) write("viewer-note", error.message, true);
  }
}

function show() {
  if (!replay) return;
  const { times, commands, drivers, pictures, fields } = replay;
  const at = Number($("moment").value);
  Object.values(pictures[at]).forEach((src, camera) => ($("viewer-pictures").children[camera].src = src));
  const values = fields.map((field, column) => `${field} ${commands[at][column].toFixed(2)}`);
  write("viewer-note", [`${times[at].toFixed(1)} s`, `driver: ${drivers[at]}`, ...values].join(" · "));
  const { context, width, height, colours } = drawing($("viewer-plot"));
  const across = (tick) => 1 + (width - 2) * tick / Math.max(times.length - 1, 1);
  fields.forEach((_, column) => {
    const largest = Math.max(1e-6, ...commands.map((command) => Math.abs(command[column])));
    const line = commands.map((command, tick) => [across(tick), height / 2 * (1 - 0.9 * command[column] / largest)]);
    polyline(context, line, `hsl(${220 + 137 * column} 70% 55%)`);
  });
  polyline(context, [[across(at), 0], [across(at), height]], colours.text, 1);
}

function pause() {
  clearTimeout(playing);
  write("play", "Play");
}

function play() {
  show();
  const at = Number($("moment").value);
  if (at + 1 >= replay.times.length) return pause();
  write("play", "Pause");
  const waitS = Math.min(replay.times[at + 1] - replay.times[at], 2);
  playing = setTimeout(() => (($("moment").value = at + 1), play()), 1000 * waitS);
}

function close() {
  pause();
  viewed = replay = null;
  $("viewer").hidden = true;
  $("episodes").querySelector("summary").focus();
}

$("play").onclick = () => {
  if (!replay || $("play").textContent === "Pause") return pause();
  if ($("moment").value === $("moment").max) $("moment").value = 0;
  play();
};
$("moment").oninput = () => (pause(), show());
$("close-viewer").onclick = close;
$("delete").onclick = async () => (await ask("delete", { name: viewed.name }, true)) && close();
onSubmit("relabel-form", async () => {
  const label = { name: viewed.name, sentences: $("sentences").value, outcome: $("outcome").value };
  if (await ask("relabel", label, true)) close();
});
$("episodes").ontoggle = list;
$("deleted").onchange = () => ((page = 0), list());
$("newer").onclick = () => (page--, list());
$("older").onclick = () => (page++, list());
on("episodes online", list);
