// A simulator's map and switches, and a newcomer's next step. A real robot has none of this.
import { $, drawing, make, polyline, toast, write } from "./dom.js";
import { ask, on, state } from "./link.js";

const TRAIL_POINTS = 400;
const JUMP_M = 0.4;
const VIEW = { halfAngle: 0.7, metres: 1.1 };
let trail = [], switches, lastCommand = "", firstModel, step = 0;

function draw() {
  if (!state.map) return;
  const { robot, shapes } = state.map;
  const { context, width, height, colours } = drawing($("map"));
  const bounds = ["x", "y"].map((axis) => [robot, ...shapes].map((shape) => shape[axis]));
  const [middle, span] = [(low, high) => (low + high) / 2, (low, high) => high - low + 1].map(
    (measure) => bounds.map((places) => measure(Math.min(...places), Math.max(...places))));
  const scale = Math.min(width / span[0], height / span[1]);
  context.setTransform(context.getTransform().translate(width / 2, height / 2).scale(scale, -scale).translate(-middle[0], -middle[1]));
  polyline(context, trail, colours.dim, 1.5 / scale, [3 / scale, 3 / scale]);
  polyline(context, state.plan ?? [], colours.accent, 2.5 / scale);
  const paint = (shape, fillStyle, outline, globalAlpha = 1) => {
    context.save();
    context.translate(shape.x, shape.y);
    context.rotate(shape.heading);
    context.beginPath();
    outline(shape.length / 2, shape.width / 2);
    Object.assign(context, { fillStyle, globalAlpha }).fill();
    context.restore();
  };
  const disc = (radius) => context.arc(0, 0, radius, 0, 2 * Math.PI);
  for (const shape of shapes) paint(shape, shape.colour, shape.kind === "ball" ? disc : (x, y) => context.rect(-x, -y, 2 * x, 2 * y));
  paint(robot, colours.accent, () => (context.moveTo(0, 0), context.arc(0, 0, VIEW.metres, -VIEW.halfAngle, VIEW.halfAngle)), 0.18);
  paint(robot, colours.text, (r) => [[1.9, 0], [-1.2, 1.3], [-0.5, 0], [-1.2, -1.3]].forEach(([x, y]) => context.lineTo(r * x, r * y)));
}

on("online", () => state.online && ($("world").hidden = !state.map));
on("map", () => {
  const { robot, switched_on: switchedOn } = state.map;
  $("world").hidden = false;
  const [x, y] = trail.at(-1) ?? [Infinity, 0];
  const moved = Math.hypot(robot.x - x, robot.y - y);
  if (moved > 0.03) trail = [...(moved < JUMP_M ? trail.slice(-TRAIL_POINTS) : []), [robot.x, robot.y]];
  if (switches !== (switches = state.map.switches.join())) {
    $("switches").replaceChildren(...state.map.switches.map((name) => {
      const onclick = ({ target }) => ask("switch", { name, on: target.ariaChecked !== "true" });
      return make("button", { role: "switch", onclick }, name);
    }));
  }
  for (const button of $("switches").children) button.ariaChecked = switchedOn.includes(button.textContent);
  draw();
});
new ResizeObserver(draw).observe($("map"));

on("world", () => {
  const { at, collided } = state.world;
  write("whereabouts", collided ? "ran into something" : at && `at the ${at}`, collided);
});

$("restart").onclick = () => ask("lay_out", { seed: state.map.seed });
$("lay-out").onclick = () => ask("lay_out", { seed: Math.floor(Math.random() * 2 ** 31) });
$("teacher").onclick = () => {
  const command = (state.recording?.is_lesson ? lastCommand : state.recording?.sentences[0]) ?? lastCommand;
  command ? ask("teach", { command }) : toast("Give a command first, or start a take.", true);
};

on("status map recording learning world", () => {
  if (!state.status || !state.map) return;
  const { mode, detail, command, model } = state.status;
  lastCommand = command || lastCommand;
  firstModel ??= model;
  const changed = state.map.switched_on.length > 0;
  if (detail === "done") step = Math.max(step, 1);
  if (model !== firstModel) step = 2;
  const taking = Boolean(state.recording?.sentences.length);
  // A take would go on across the leap, and teach it.
  $("restart").disabled = $("lay-out").disabled = taking;
  write("tour",
    state.world?.collided ? (taking ? "It ran into something. Discard this take, or it learns to." : "It ran into something. Go back to the start. If a take taught it that, roll back under Models.")
    : state.places?.length && !taking && mode !== "asking" ? "Send it to a place, or to two in turn. Then close the door, and send it through."
    :    state.learning?.state === "learning" ? "It is learning. More takes, each from a new layout, join in and help."
    : state.recording?.sentences.length ? "Drive to where it should go, and let go."
    : mode === "asking" ? "It asks. Press Show me and drive, or let the teacher drive."
    : step === 2 ? "It has learned. Go back to the start, and give that command again."
    : changed ? "Now give it a command, and watch its uncertainty."
    : step === 1 ? "Now change the world with a switch, and go back to the start."
    : "Try it: pick a taught command, and press Go.");
});
