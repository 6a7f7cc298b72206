// What a cloned procedure means to do: its search over the map, or its steps.
import { $, drawing, make, polyline, write } from "./dom.js";
import { on, state } from "./link.js";

const picture = new Image();
const LEAST_SPAN = 0.1;
let showsSearch = false, bounds;

function dot(context, [x, y], radius, fillStyle) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle }).fill();
}

// Fits the box from `low` to `high` into the canvas, with y upwards.
function fitting(width, height, low, high, border) {
  const spans = [0, 1].map((axis) => Math.max(high[axis] - low[axis], LEAST_SPAN));
  const scale = Math.min((width - 2 * border) / spans[0], (height - 2 * border) / spans[1]);
  return ([x, y]) => [width / 2 + scale * (x - (low[0] + high[0]) / 2), height / 2 - scale * (y - (low[1] + high[1]) / 2)];
}

function drawSearch() {
  const { context, width, height, colours } = drawing($("working-view"));
  const place = fitting(width, height, [0, 0], [picture.width, picture.height], 4);
  const [[left, bottom], [right, top]] = [place([0, 0]), place([picture.width, picture.height])];
  context.save();
  context.translate(left, bottom);
  context.scale(1, -1);
  context.imageSmoothingEnabled = false;
  context.drawImage(picture, 0, 0, right - left, bottom - top);
  context.restore();
  const [goal, ...path] = [state.search.goal, ...state.search.path].map(([x, y]) => place([x + 0.5, y + 0.5]));
  polyline(context, path, colours.accent, 2.5);
  if (path.length) dot(context, path[0], 5, colours.text);
  dot(context, goal, 5, colours.bad);
}

const rows = ({ names, numbers }) => names.map((_, at) => {
  const count = numbers.length / names.length;
  return numbers.slice(at * count, (at + 1) * count);
});

// Seen from above, a waypoint would hide the one below it.
const slanted = ([x, y, z]) => (z === undefined ? [x, y] : [x + 0.5 * y, z + 0.35 * y]);

function drawSteps() {
  const { context, width, height, colours } = drawing($("working-view"));
  const { start } = state.steps, points = [...(start.length ? [start] : []), ...rows(state.steps)].map(slanted);
  // The view only grows during a run, so that the waypoints stand still.
  bounds = [Math.min, Math.max].map((pick, side) => [0, 1].map((axis) => pick(...[...points, ...(bounds ? [bounds[side]] : [])].map((one) => one[axis]))));
  const placed = points.map(fitting(width, height, ...bounds, 24));
  polyline(context, placed, colours.accent, 2, [5, 4]);
  const waypoints = placed.slice(start.length ? 1 : 0);
  for (const [at, point] of [...waypoints.entries()].reverse()) {
    dot(context, point, 10, at ? colours.dim : colours.accent);
    Object.assign(context, { fillStyle: colours.card, textAlign: "center", textBaseline: "middle" }).fillText(at + 1, ...point);
  }
  if (start.length) dot(context, placed[0], 5, colours.text);
}

const draw = () => !$("working-view").hidden && (showsSearch ? picture.width && drawSearch() : state.steps?.names.length && drawSteps());
picture.onload = draw;
new ResizeObserver(draw).observe($("working-view"));

on("search", () => {
  showsSearch = true;
  $("working").hidden = $("working-view").hidden = false;
  $("step-list").replaceChildren();
  write("working-note", `${state.search.path.length ? "a path" : "no path"} after ${state.search.rounds} rounds`, !state.search.path.length);
  write("working-key", "The search spreads from the red goal, and fades. Grey is where the robot's middle cannot be.");
  picture.src = state.search.picture;
});

on("steps", () => {
  const { names } = state.steps, numbers = rows(state.steps);
  showsSearch = false;
  if (!names.length) bounds = undefined;
  $("working").hidden = false;
  $("working-view").hidden = !(numbers[0]?.length > 1);
  write("working-note", names.length ? "" : "no step is left");
  write("working-key", numbers[0]?.length > 2 ? "x runs to the right, y into the picture, and z up." : "");
  $("step-list").replaceChildren(...names.map((name, at) =>
    make("li", {}, name, make("span", { className: "hint" }, numbers[at].map((one) => one.toFixed(2)).join("  ")))));
  draw();
});
