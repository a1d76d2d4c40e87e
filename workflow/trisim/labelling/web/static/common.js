// Users' text reaches a page only through textContent, append and value, or an escaping template.
// The scripts avoid what Safari 14 lacks, such as AbortSignal.timeout and event.submitter.
export const $ = (id) => document.getElementById(id);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Give the reply's status and text. The status is 0 if the server could not be reached.
// A link that was revoked, or a queue whose file was replaced, ends the page.
export async function request(address, body) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), 20000);
  const post = body && { method: "POST", body: JSON.stringify(body), headers: { "X-Trisim": "1" } };
  try {
    const response = await fetch(address, { ...post, signal: abort.signal });
    const { ok, status } = response;
    const isPlain = response.headers.get("Content-Type")?.startsWith("text/plain");
    const text = ok || isPlain ? await response.text() : "The server cannot be reached."; // a proxy's page
    if (status === 403 || status === 409) return stop(text);
    return { ok, status, text };
  } catch {
    return { ok: false, status: 0, text: "The server cannot be reached." };
  } finally {
    clearTimeout(timer);
  }
}

export let isStopped = false;

function stop(message) {
  isStopped = true;
  document.body.replaceWith(make("body", { className: "stopped problem", textContent: message }));
  return new Promise(() => {}); // whoever waits for the reply does nothing more
}

// What the tab remembers across a reload, such as a note that is being typed.
export function remember(name, value) {
  try {
    const key = `${new URL(".", location).pathname} ${name}`;
    if (value === undefined) return sessionStorage.getItem(key);
    if (value === null) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, value);
  } catch {
    // The browser forbids storage.
  }
  return null;
}

// A note is sent only if it was edited, since one from a sheet may be longer than the field allows.
export const edited = (note) =>
  note && (note.value === note.defaultValue ? { note: null } : { note: note.value, seen: note.defaultValue });

// Make a note's field as tall as its text.
export function fit(note) {
  note.style.height = "auto";
  note.style.height = `${note.scrollHeight + 2}px`;
}

// Enter ends a note, and Shift with Enter starts a new line.
export function onNoteEnd(action) {
  document.addEventListener("keydown", (event) => {
    if (!event.target.matches(".note") || event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    action(event.target);
  });
}

export function banner(message, isProblem = false) {
  Object.assign($("banner"), { textContent: message, hidden: !message, className: isProblem ? "problem" : "" });
  $("banner").onclick = () => banner("");
}

// Post a form that has a data-action as JSON, and pass a good reply on. Enter clicks its first button.
export function onAction(done) {
  let changedAt = performance.now();
  document.addEventListener("click", async (event) => {
    const button = event.target.closest("[data-action] button:not([type])");
    if (!button) return;
    event.preventDefault();
    const { form } = button;
    // After the first click of a double click, another row's button may be in the same place.
    const isTooSoon = performance.now() - changedAt < 350 && form.matches(".wide");
    if (isTooSoon || form.isBusy || !form.reportValidity()) return;
    if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
    const data = new FormData(form);
    form.isBusy = true;
    const body = { ...Object.fromEntries(data), show: data.getAll("show"), [button.name]: button.value };
    const reply = await request(form.dataset.action, { ...body, ...edited(form.elements.note) });
    if (reply.ok) await done(form, reply.text, body);
    else banner(`Not saved. ${reply.text}`, true);
    form.isBusy = false;
    changedAt = performance.now();
  });
}

// Ask for `address` every ten seconds, and warn while that fails.
export function keepUp(address, update = () => {}) {
  let lastHeard = new Date();
  let isWarning = false;
  async function ask() {
    if (document.hidden || isStopped) return;
    const reply = await request(address);
    const time = lastHeard.toLocaleTimeString();
    if (!reply.ok) banner(`${reply.text} This page is out of date: it last heard from the queue at ${time}.`, true);
    else if (isWarning) banner("");
    isWarning = !reply.ok;
    if (isWarning) return;
    lastHeard = new Date();
    update(reply.text);
  }
  setInterval(ask, 10000);
  document.addEventListener("visibilitychange", ask);
}

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");
