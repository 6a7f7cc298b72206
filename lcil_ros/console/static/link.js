// The connection to the console node: its news, calls to it, and coming back after a break.
import { $, onSubmit, toast, write } from "./dom.js";

const RETRY_MS = 500;
const SILENCE_MS = 2000;

// The latest news under each heading.
export const state = { online: false };
const listeners = [];
const replies = new Map();
let socket, retry, lastHeard, calls = 0;

export function on(headings, listen) {
  listeners.push([headings.split(" "), listen]);
}

function announce(news) {
  Object.assign(state, news);
  for (const [headings, listen] of listeners) {
    if (headings.some((heading) => heading in news)) listen();
  }
}

export function address(path) {
  const token = sessionStorage.getItem("token") ?? "";
  return new URL(`live/${path}?${new URLSearchParams({ token })}`, location.href).href;
}

export const openSocket = (path) => new WebSocket(address(path).replace(/^http/, "ws"));

// Nothing is ever queued: an order that could not be sent must not arrive later.
export function send(message) {
  if (state.online) socket.send(JSON.stringify(message));
}

export function call(name, given = {}) {
  if (!state.online) return Promise.reject(new Error("no connection, so nothing was sent"));
  send({ call: name, id: ++calls, arguments: given, beat: state.beat });
  return new Promise((resolve, reject) => replies.set(calls, { resolve, reject }));
}

// A call whose failure is shown. Resolves to whether it worked.
export async function ask(name, given, showResult = false) {
  try {
    const result = await call(name, given);
    if (showResult) toast(result);
    return true;
  } catch (error) {
    toast(error.message, true);
    return false;
  }
}

function connect() {
  clearTimeout(retry);
  lastHeard = performance.now();
  socket = openSocket("page");
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    lastHeard = performance.now();
    const { reply, ...news } = JSON.parse(data);
    if (reply) {
      const waiting = replies.get(reply.id);
      replies.delete(reply.id);
      "error" in reply ? waiting.reject(new Error(reply.error)) : waiting.resolve(reply.result);
    }
    if (!state.online) {
      // The console may have been started anew, and know less than this page.
      for (const heading of Object.keys(state)) delete state[heading];
      news.online = true;
    }
    announce(news);
  };
}

async function lose() {
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
  for (const { reject } of replies.values()) reject(new Error("the connection was lost"));
  replies.clear();
  if (state.online) write("offline-why", "This page can neither drive nor stop the robot. Trying again…");
  announce({ online: false });
  const signal = AbortSignal.timeout(SILENCE_MS);
  const answer = await fetch(address("access"), { signal }).catch(() => null);
  $("token-form").hidden = answer?.status !== 401;
  if (answer?.status === 401) return write("offline-why", "Open the whole address that the console printed, or give its token.");
  if (answer && !answer.ok) write("offline-why", await answer.text());
  retry = setTimeout(connect, RETRY_MS);
}

function takeToken(token) {
  if (token) sessionStorage.setItem("token", token.trim());
  history.replaceState(null, "", location.pathname);
  if (!socket) connect();
}

export function start() {
  const fromAddress = () => takeToken(new URLSearchParams(location.hash.slice(1)).get("token"));
  addEventListener("hashchange", fromAddress);
  onSubmit("token-form", () => takeToken($("token").value));
  // A cable that is pulled closes nothing. The second look lets a page that slept catch up first.
  const isSilent = () => socket && performance.now() - lastHeard > SILENCE_MS * (state.online ? 1 : 3);
  setInterval(() => isSilent() && setTimeout(() => isSilent() && lose(), 200), RETRY_MS);
  fromAddress();
}
