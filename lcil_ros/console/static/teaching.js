// Requests and their answers, takes, and the learner's progress.
import { $, make, onSubmit, toast, write } from "./dom.js";
import { focusDriving } from "./drive.js";
import { ask, on, state } from "./link.js";
import { mode } from "./status.js";

const isRecording = () => Boolean(state.online && state.running?.recorder && state.recording?.sentences.length);
let shownRequest;

on("online running status request", () => {
  const asking = mode() === "asking";
  const appears = asking && $("request").hidden;
  reveal("request", asking);
  if (!asking) return offerMeanings(false);
  const { command, detail } = state.status;
  const request = state.request?.command === command ? state.request : undefined;
  write("request-command", command);
  write("request-reason", request?.reason ?? detail);
  // A command that was never taught has no score, and nothing to carry on with.
  $("carry-on").disabled = request?.threshold === 0;
  $("that-means").disabled = !state.status.taught.length || request?.threshold > 0;
  if (shownRequest !== (shownRequest = request)) {
    const pictures = Object.entries(request?.pictures ?? {});
    $("request-pictures").replaceChildren(...pictures.map(([name, src]) => make("img", { src, alt: `What ${name} saw when the robot asked` })));
  }
  if (appears) {
    $("lesson").value ||= command;
    // It takes the focus from nobody who is typing or driving.
    if (!document.activeElement.closest("#drive") && !document.activeElement.value) $("show-me").focus();
    if (navigator.userActivation?.hasBeenActive) navigator.vibrate?.([150, 80, 150]);
  }
});

// The focus would be lost with the banner that has it.
function reveal(id, shown) {
  if (!shown && $(id).contains(document.activeElement)) $("say-form").querySelector("button").focus({ preventScroll: true });
  $(id).hidden = !shown;
}

function offerMeanings(open) {
  $("means-form").hidden = !open;
  $("that-means").ariaExpanded = open;
  if (!open) return;
  // The reason names the nearest command first.
  const place = (sentence) => (state.status.detail + `'${sentence}'`).indexOf(`'${sentence}'`);
  $("meant").value = state.status.taught.toSorted((one, other) => place(one) - place(other))[0];
  $("meant").focus();
}

$("show-me").onclick = () => {
  document.body.classList.add("teaching");
  focusDriving();
  toast("Drive to show it. The take begins when the robot moves.");
};
$("carry-on").onclick = () => ask("carry_on");
$("cancel").onclick = () => ask("cancel");
$("that-means").onclick = () => offerMeanings($("means-form").hidden);
onSubmit("means-form", () => ask("say", { text: `that means ${$("meant").value}` }));

export async function record(sentences) {
  $("record").disabled = true;
  if (state.problems?.length) toast("Waiting for the robot's sensors…");
  if (await ask("record", { sentences })) {
    document.body.classList.add("teaching");
    focusDriving();
  }
  $("record").disabled = isRecording();
}
onSubmit("record-form", () => record($("lesson").value));
// A take that answers a request ends after three seconds, which is too soon to tab to these.
addEventListener("keydown", ({ key, target, repeat }) => {
  if (!isRecording() || repeat || !$("drive").contains(target)) return;
  if (key === "Enter" && target === $("pad")) $("keep").click();
  if (key === "Backspace" || key === "Delete") $("discard").click();
});
$("keep").onclick = () => ask("finish", { keep: true });
$("discard").onclick = () => ask("finish", { keep: false });

on("online running recording", () => {
  const ends = !isRecording() && !$("take").hidden;
  reveal("take", isRecording());
  $("record").disabled = isRecording();
  if (ends) document.body.classList.remove("teaching");
  if (!isRecording()) return;
  const { sentences, is_lesson: isLesson, warning } = state.recording;
  write("take-sentence", sentences[0]);
  const advice = sentences[0] === "free driving" ? "Drive around, and name places as you pass." : "End at rest, where the task is done.";
  write("take-note", warning || (isLesson ? "Three seconds at rest end the take." : advice));
});

on("learning", () => {
  const { state: phase, progress, detail } = state.learning;
  $("progress").hidden = phase !== "learning";
  $("progress").value = progress;
  write("learning", phase === "learning" ? `learning ${detail}…` : detail, phase === "failed");
});
