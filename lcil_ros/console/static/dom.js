// Text only ever enters the page as text: nothing here or elsewhere parses markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A live region is read out again on each write, so the same text is not written twice.
export function write(id, text, warning = false) {
  if ($(id).textContent !== text) $(id).textContent = text;
  $(id).classList.toggle("warning", warning);
}

let toastTimer;
export function toast(text, warning = false) {
  write("toast", text, warning);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => write("toast", ""), warning ? 7000 : 3000);
}

export function onSubmit(id, handle) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}

// Calls `release` whenever a hold may have ended unseen.
export function onLosingSight(release) {
  for (const name of ["blur", "pagehide", "contextmenu"]) addEventListener(name, release);
  document.addEventListener("visibilitychange", release);
}

// A button that counts while it is held, by a pointer or by Space or Enter. Returns its release.
export function holdable(button, change) {
  const set = (held) => {
    if (held === button.classList.contains("held")) return;
    button.classList.toggle("held", held);
    change(held);
  };
  const isHoldKey = (event) => event.key === " " || event.key === "Enter";
  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    set(event.button === 0);
  };
  button.onkeydown = (event) => {
    if (!isHoldKey(event)) return;
    event.preventDefault();
    if (!event.repeat) set(true);
  };
  button.onkeyup = (event) => isHoldKey(event) && set(false);
  button.onpointerup = button.onlostpointercapture = button.onblur = () => set(false);
  // A long touch would open a menu.
  button.oncontextmenu = (event) => (event.stopPropagation(), false);
  return () => set(false);
}

// A cleared context in CSS pixels, with the page's colours by name.
export function drawing(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.lineJoin = "round";
  return { context, width, height, colours };
}

export function polyline(context, points, colour, lineWidth = 2, dashes = []) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: colour, lineWidth });
  context.setLineDash(dashes);
  context.stroke();
}

const colours = {};
function readColours() {
  const probe = document.body.appendChild(make("i"));
  for (const name of ["text", "dim", "line", "accent", "good", "bad", "card"]) {
    probe.style.color = `var(--${name})`;
    colours[name] = getComputedStyle(probe).color;
  }
  probe.remove();
}
readColours();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", readColours);
