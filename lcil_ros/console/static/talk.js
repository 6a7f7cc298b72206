// Hold to talk. The microphone is open only while the button is held.
import { $, holdable, onLosingSight, write } from "./dom.js";
import { call } from "./link.js";

const RATE_HZ = 16000;
const LONGEST_MS = 20000;
let take = null;

async function toBase64Pcm(blob) {
  const sound = await new OfflineAudioContext(1, 1, RATE_HZ).decodeAudioData(await blob.arrayBuffer());
  const samples = Int16Array.from(sound.getChannelData(0), (level) => 32767 * Math.max(-1, Math.min(1, level)));
  return btoa(Array.from(new Uint8Array(samples.buffer), (byte) => String.fromCharCode(byte)).join(""));
}

async function listen(own) {
  if (!navigator.mediaDevices) throw new Error("A browser gives its microphone only to localhost or HTTPS. See docs/console.md.");
  // The models load while the operator speaks.
  call("hear", { sound: "" }).catch(() => {});
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  try {
    if (take !== own) throw new Error("Hold the button for as long as you speak.");
    const recorder = (own.recorder = new MediaRecorder(stream));
    const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
    recorder.start();
    write("talk-note", "Listening…");
    return await recorded;
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}

async function speak(own) {
  try {
    const blob = await listen(own);
    if (own.dropped) return write("talk-note", "");
    write("talk-note", "Working out what you said. The first time, the speech model has to load…");
    const sound = await toBase64Pcm(blob).catch(() => "");
    if (!sound) throw new Error("Hold the button for as long as you speak.");
    write("talk-note", `Heard “${await call("hear", { sound })}”`);
  } catch (error) {
    write("talk-note", error.message, true);
  }
}

const release = holdable($("talk"), (held) => {
  if (held) return speak((take = { limit: setTimeout(drop, LONGEST_MS) }));
  clearTimeout(take.limit);
  take.recorder?.stop();
  take = null;
});

// Half a sentence may mean something else.
function drop() {
  if (take) take.dropped = true;
  release();
}
onLosingSight(drop);
