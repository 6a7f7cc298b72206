// The score against its threshold, over the last seconds of running.
import { $, drawing, polyline, write } from "./dom.js";
import { on, state } from "./link.js";

const SPAN_S = 20;
// A longer break between two ticks is the gap between two runs, and is drawn this wide.
const GAP_S = 1;
const TOP = 1.4;
let points = [], lastStamp = -Infinity, clock = 0;

function draw() {
  const { context, width, height, colours } = drawing($("plot"));
  const start = Math.max(clock - SPAN_S, points[0]?.time ?? 0);
  const place = ({ time, share }) => [3 + (time - start) / SPAN_S * (width - 8), height - 1 - Math.min(share, TOP) / TOP * (height - 5)];
  const level = place({ time: 0, share: 1 })[1];
  Object.assign(context, { fillStyle: colours.bad, globalAlpha: 0.09 });
  context.fillRect(0, 0, width, level);
  context.globalAlpha = 1;
  context.textAlign = "right";
  context.fillText("asks above this line", width - 6, 14);
  polyline(context, [[0, level], [width, level]], colours.bad, 1.5, [5, 4]);
  polyline(context, [[0, height - 1], [width, height - 1]], colours.line, 1);
  for (const run of Map.groupBy(points, (point) => point.run).values()) {
    polyline(context, run.map(place), colours.accent, 2.5);
    context.fillStyle = run.at(-1).share > 1 ? colours.bad : colours.accent;
    context.beginPath();
    context.arc(...place(run.at(-1)), 4, 0, 2 * Math.PI);
    context.fill();
  }
}

on("doubt", () => {
  const { stamp, score, threshold, parts, part_names: names } = state.doubt;
  const elapsed = -lastStamp + (lastStamp = stamp.sec + stamp.nanosec / 1e9);
  const goesOn = elapsed >= 0 && elapsed < GAP_S;
  clock += goesOn ? elapsed : GAP_S;
  points.push({ time: clock, share: score / threshold, run: (points.at(-1)?.run ?? 0) + !goesOn });
  points = points.filter(({ time }) => time >= clock - SPAN_S);
  const largest = names[parts.indexOf(Math.max(...parts))];
  write("doubt-now", `${score.toFixed(2)} of ${threshold.toFixed(2)}${largest ? ` · ${largest}` : ""}`, score > threshold);
  draw();
});
new ResizeObserver(draw).observe($("plot"));
