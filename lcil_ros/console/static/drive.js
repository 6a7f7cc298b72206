// Hold-to-move driving. It only says what is held; the control node applies every limit.
import { $, holdable, make, onLosingSight, toast, write } from "./dom.js";
import { on, send, state } from "./link.js";

// As [forward, left]. They count only while the pad has the focus, so scrolling moves nothing.
const KEYS = {
  ArrowUp: [1, 0], KeyW: [1, 0], ArrowDown: [-1, 0], KeyS: [-1, 0],
  ArrowLeft: [0, 1], KeyA: [0, 1], ArrowRight: [0, -1], KeyD: [0, -1],
};
// In the standard mapping of a gamepad.
const DEAD_MAN = 4, STOP = 1, UP = 12, DOWN = 13, JOG_AXIS = 3;
const DEAD_ZONE = 0.15;

const keys = new Set();
let stick = null, axes = [-1, -1], jogs = [], chosen = 0;
let moving = false, wasPressed = [], gamepadMustLetGo = true;

const clamp = (share) => Math.max(-1, Math.min(1, share));
const pastDeadZone = (share = 0) => Math.sign(share) * Math.max(0, Math.abs(share) - DEAD_ZONE) / (1 - DEAD_ZONE);

function readGamepad() {
  const gamepad = [...(navigator.getGamepads?.() ?? [])].find((one) => one?.mapping === "standard");
  const pressed = gamepad?.buttons.map((button) => button.pressed) ?? [];
  const [stop, up, down] = [STOP, UP, DOWN].map((button) => pressed[button] && !wasPressed[button]);
  wasPressed = pressed;
  if (stop) $("stop").click();
  if (jogs.length && (up || down)) chosen = (chosen + (up ? jogs.length - 1 : 1)) % jogs.length;
  jogs.forEach((jog, at) => jog.row.classList.toggle("chosen", Boolean(gamepad) && at === chosen));
  gamepadMustLetGo &&= Boolean(pressed[DEAD_MAN]);
  const counts = pressed[DEAD_MAN] && !gamepadMustLetGo && document.hasFocus();
  return counts ? [1, 0, JOG_AXIS].map((axis) => -pastDeadZone(gamepad.axes[axis])) : [0, 0, 0];
}

function update() {
  if (!state.robot) return;
  const gamepad = readGamepad();
  const held = [stick ?? [0, 0], gamepad, ...[...keys].map((key) => KEYS[key])];
  const [forward, left] = [0, 1].map((axis) => clamp(held.reduce((sum, one) => sum + one[axis], 0)));
  $("knob").style.setProperty("--x", -left);
  $("knob").style.setProperty("--y", -forward);
  const shares = state.robot.fields.map(() => 0);
  [forward, left].forEach((share, axis) => axes[axis] >= 0 && (shares[axes[axis]] = share));
  jogs.forEach((jog, at) => (shares[jog.field] = clamp(jog.up - jog.down + (at === chosen ? gamepad[2] : 0))));
  const wasMoving = moving;
  moving = !document.hidden && shares.some(Boolean);
  const speed = moving * $("speed").value / 100;
  if (moving || wasMoving) send({ drive: shares.map((share) => share * speed), beat: state.beat });
}

// After this, only a new press moves the robot.
export function letGo() {
  keys.clear();
  stick = null;
  gamepadMustLetGo = true;
  for (const jog of jogs) jog.releases.forEach((release) => release());
  update();
}

export function focusDriving() {
  const control = $("pad").hidden ? $("jogs").querySelector("button") : $("pad");
  control.focus();
  $("drive").scrollIntoView({ block: "nearest" });
}

function jogRow({ group, name }, field) {
  const jog = { field, up: 0, down: 0, releases: [] };
  const buttons = [["down", "−"], ["up", "+"]].map(([way, sign]) => {
    const button = make("button", { className: "hold", ariaLabel: `${name} of ${group} ${way}` }, sign);
    jog.releases.push(holdable(button, (held) => ((jog[way] = Number(held)), update())));
    return button;
  });
  jog.row = make("div", { className: "row" }, make("span", {}, name), ...buttons);
  return jog;
}

on("robot", () => {
  const { fields } = state.robot;
  const base = fields.find((field) => !field.joint && field.name === "angular.z")?.group;
  axes = ["linear.x", "angular.z"].map((name) => fields.findIndex((one) => one.group === base && one.name === name));
  jogs = fields.flatMap((field, at) => (axes.includes(at) ? [] : [jogRow(field, at)]));
  chosen = 0;
  $("jogs").replaceChildren(...jogs.map((jog) => jog.row));
  $("pad").hidden = base === undefined;
  write("pad-help", [
    base && "Drag the stick, or select it and hold the arrows or WASD.",
    jogs.length && "Hold − or + to move a joint.",
    "On a gamepad, hold LB.",
  ].filter(Boolean).join(" "));
});

const pad = $("pad");
// Where the pad was when it was gripped. A banner may move it, which must not steer.
let grip;
function moveStick(event) {
  const { left, top, width, height } = grip;
  const offsets = [(top + height / 2 - event.clientY) / height, (left + width / 2 - event.clientX) / width];
  stick = offsets.map((offset) => pastDeadZone(clamp(2.6 * offset)));
}
pad.onpointerdown = (event) => {
  if (event.button !== 0) return;
  pad.setPointerCapture(event.pointerId);
  pad.focus({ preventScroll: true });
  grip = pad.getBoundingClientRect();
  moveStick(event);
  update();
};
pad.onpointermove = (event) => stick && moveStick(event);
pad.onpointerup = pad.onlostpointercapture = () => ((stick = null), update());
pad.oncontextmenu = (event) => (event.stopPropagation(), false);
pad.onkeydown = (event) => {
  // With these held, a browser may never report the other key's release.
  if (event.metaKey || event.ctrlKey || event.altKey) return letGo();
  if (!(event.code in KEYS)) return;
  event.preventDefault();
  if (!event.repeat) keys.add(event.code), update();
};
pad.onkeyup = (event) => keys.delete(event.code) && update();
pad.onblur = () => (keys.clear(), update());
$("speed").oninput = () => write("speed-share", `${$("speed").value}%`);

onLosingSight(letGo);
on("beat", update);
on("online", letGo);
on("halted", () => {
  if (moving) toast(`${state.halted}. Let go, and press again.`, true);
  letGo();
});
on("driver", () => {
  const other = state.driver && state.driver !== state.you;
  write("drive-note", other ? "another page is driving" : state.driver ? "you are driving" : "", Boolean(other));
});
