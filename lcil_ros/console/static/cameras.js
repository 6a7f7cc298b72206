// Live pictures. One that is not live is greyed out, so that nobody drives by it.
import { $, make } from "./dom.js";
import { on, openSocket, state } from "./link.js";

const STALE_MS = 1000;
const STAMP_BYTES = 8;
let cameras = [];

class Camera {
  constructor(name) {
    this.name = name;
    this.canvas = make("canvas", { width: 160, height: 120, role: "img", ariaLabel: `Live picture of ${name}` });
    this.caption = make("figcaption");
    this.figure = make("figure", {}, this.canvas, this.caption);
    this.show("no picture yet");
  }

  show(problem = "") {
    const text = problem ? `${this.name}: ${problem}` : this.name;
    if (this.caption.textContent !== text) this.caption.textContent = text;
    this.figure.classList.toggle("stale", Boolean(problem));
  }

  open() {
    if (this.socket?.readyState <= WebSocket.OPEN) return;
    const socket = (this.socket = openSocket(`camera/${this.name}`));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send("next");
    socket.onmessage = async ({ data }) => {
      try {
        typeof data === "string" ? this.show(data) : await this.draw(data);
      } finally {
        if (socket.readyState === WebSocket.OPEN) socket.send("next");
      }
    };
  }

  async draw(data) {
    const picture = await createImageBitmap(new Blob([data.slice(STAMP_BYTES)]));
    const { width, height } = picture;
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.canvas.getContext("2d", { alpha: false }).drawImage(picture, 0, 0);
    picture.close();
    this.canvas.dataset.stamp = new DataView(data).getFloat64(0);
    this.show();
    clearTimeout(this.staling);
    this.staling = setTimeout(() => this.show("no new picture"), STALE_MS);
  }
}

function keepOpen() {
  for (const camera of cameras) state.online && !document.hidden ? camera.open() : camera.socket?.close();
}

on("robot", () => {
  for (const camera of cameras) camera.socket?.close();
  cameras = state.robot.cameras.map((name) => new Camera(name));
  $("cameras").replaceChildren(...cameras.map((camera) => camera.figure));
});
on("online", keepOpen);
document.addEventListener("visibilitychange", keepOpen);
setInterval(keepOpen, STALE_MS);
