import { $, edited, fit, isStopped, make, onNoteEnd, remember, request } from "./common.js";

const number = (n) => n.toLocaleString("en");
// An answer this soon is a double click or a bounce, and not about the new document.
const TOO_SOON_MS = { click: 350, key: 120 };
const OUTCOMES = { yes: "Saved: yes", no: "Saved: no", skip: "Skipped" };
const UNDONE = { yes: "your yes to", no: "your no to", skip: "your skip of" };

let state = { task: null, last: null, reasons: [] };
let shownAt = 0;
let actions = 0; // tells a renewal that it has been overtaken
let busy = false;
let sentNote = ""; // what the field held when the action began
let reasonsChanged = false;
let unsentKeywords = 0;
let typingUntil = 0; // letters are taken for a word, and not for answers, until then

function tell(message, isProblem = false) {
  $("notice").textContent = message;
  $("notice").classList.toggle("problem", isProblem);
}

// The server ignores a repeat, so a request is sent again until it is answered.
async function post(action, body = {}, again = true) {
  for (let pause = 250; ; pause = Math.min(2 * pause, 4000)) {
    const { ok, status, text } = await request(action, body);
    if (ok) return JSON.parse(text);
    if (status && status < 500) return tell(text, true);
    if (!again) return;
    tell(`${action === "task" ? "" : "Not saved yet. "}${text} Trying again…`, true);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

function write(element, pieces) {
  const mark = (text) => make("mark", { textContent: text });
  if (JSON.stringify(pieces) === element.written) return; // keep any selection
  element.written = JSON.stringify(pieces);
  element.replaceChildren(...pieces.map(([text, isKeyword]) => (isKeyword ? mark(text) : text)));
}

const isOpen = (button) => button.getAttribute("aria-expanded") === "true";

function open(button, wanted) {
  button.setAttribute("aria-expanded", wanted);
  $(button.getAttribute("aria-controls")).hidden = !wanted;
  document.body.classList.toggle("typing", isOpen($("open-note")) || isOpen($("open-keywords")));
  fit($("note"));
}

function field([name, cell, href]) {
  const value = href ? make("a", { href, target: "_blank", rel: "noreferrer" }) : make("bdi");
  value.textContent = cell;
  const span = make("span");
  span.append(make("bdi", { className: "quiet", textContent: name }), " ", value, " ");
  return span;
}

function showReasons(reasons) {
  if (JSON.stringify(reasons) === $("reasons").written) return;
  reasonsChanged = "written" in $("reasons");
  $("reasons").written = JSON.stringify(reasons);
  $("reasons").replaceChildren(...reasons.map(([key, reason]) => {
    const button = make("button", { id: `reason-${key}`, textContent: `${reason} `, title: `No: ${reason}` });
    button.append(make("kbd", { textContent: key.toUpperCase() }));
    onClick(button, () => answer("no", reason));
    return button;
  }));
}

function show(next) {
  const { task } = next;
  const isNew = task?.loan !== state.task?.loan;
  state = next;
  $("question").textContent = next.question || "Is this document relevant?";
  $("question").classList.toggle("long", next.question.length > 100);
  $("progress").textContent = ` · whole queue: ${number(next.labelled)} of ${number(next.documents)} labelled`;
  $("answered").textContent = `My answers (${number(next.answered)})`;
  Object.assign($("skipped"), { textContent: `Skipped (${number(next.skipped)})`, hidden: !next.skipped });
  $("document").hidden = !task;
  $("idle").hidden = Boolean(task);
  $("idle").textContent = next.problem || "No document is waiting for you. Any new one will appear here.";
  $("reasons").hidden = !task || !next.reasons.length;
  for (const id of ["yes", "no", "skip", "open-note"]) $(id).disabled = !task;
  $("undo").disabled = !next.last;
  if (task) {
    $("id").textContent = task.id;
    write($("title"), task.title);
    write($("text"), task.text);
  }
  if (isNew) {
    // If the lead changes the reasons, their keys keep their meaning until the next document.
    showReasons(next.reasons);
    $("fields").replaceChildren(...(task?.fields ?? []).map(field));
    const { value } = $("note");
    const typedMeanwhile = busy && value.startsWith(sentNote) ? value.slice(sentNote.length) : "";
    $("note").defaultValue = task?.note.replace(/\r\n?/g, "\n") ?? "";
    $("note").value = (task ? remember(`note ${task.id}`) ?? task.note : "") + typedMeanwhile;
    if (typedMeanwhile) keepDraft();
    open($("open-note"), Boolean($("note").value) || document.activeElement === $("note"));
    $("scroller").scrollTop = 0;
    // Space then scrolls the document, and does not press the last button again.
    // A field keeps the focus, or the rest of what is typed there would be taken for answers.
    if (!document.activeElement.matches("input, .note")) $("scroller").focus();
    shownAt = performance.now();
  }
}

async function act(action, body, message = () => "") {
  if (busy) return;
  busy = true;
  actions += 1;
  sentNote = $("note").value;
  $("scroller").setAttribute("aria-busy", true);
  const next = await post(action, body);
  if (next) {
    if (action === "answer" && next.saved) remember(`note ${body.id}`, null);
    show(next);
    const warning = reasonsChanged ? "The lead has changed the reasons, so check their keys. " : "";
    tell(warning + message(next), reasonsChanged || next.saved === false);
    reasonsChanged = false;
  }
  busy = false;
  $("scroller").setAttribute("aria-busy", false);
  if (!next && !state.documents) $("question").textContent = "The queue could not be opened.";
}

function keepDraft() {
  if (state.task) remember(`note ${state.task.id}`, $("note").value);
  fit($("note"));
}

// The id goes with the loan's number, which could mean another document in a restored backup.
function answer(outcome, reason = "") {
  if (!state.task) return;
  const { loan, id } = state.task;
  $("scroller").focus(); // a tap does not take it from a field in every browser
  act("answer", { loan, id, outcome, reason, ...edited($("note")) }, ({ saved }) =>
    saved
      ? `${OUTCOMES[outcome]}${reason && `, ${reason}`} (${id})`
      : `Not saved: ${id} was answered in another window, or the queue was restored from a backup.`);
}

function undo() {
  if (!state.last) return;
  const { loan, id, outcome } = state.last;
  act("undo", { loan, id }, ({ saved }) => (saved ? `Withdrew ${UNDONE[outcome]} ${id}.` : `Could not undo ${id}.`));
}

async function renew() {
  if (busy || document.hidden || isStopped) return;
  const before = actions;
  const next = await post("task", {}, false);
  if (!next || actions !== before) return;
  if (state.task && state.task.loan !== next.task?.loan) tell("That document was taken while you were away.");
  show(next);
}

function onClick(button, action) {
  button.addEventListener("click", ({ detail: clicks, isTrusted }) => {
    const wait = button.id.startsWith("open") ? 0 : TOO_SOON_MS[clicks ? "click" : "key"];
    if (clicks !== 2 && performance.now() - shownAt >= wait) action(!isTrusted);
  });
}
for (const outcome of Object.keys(OUTCOMES)) onClick($(outcome), () => answer(outcome));
onClick($("undo"), undo);
for (const [button, input] of [["open-note", "note"], ["open-keywords", "keywords"]]) {
  // Its key never closes a field, since the letters that follow are meant for it.
  onClick($(button), (isKey) => {
    open($(button), isKey || !isOpen($(button)) || Boolean($(input).value));
    $(input).focus();
  });
}
$("note").addEventListener("input", keepDraft);
onNoteEnd(() => $("scroller").focus());

function leaveKeywords() {
  $("scroller").focus();
  open($("open-keywords"), false);
}

async function suggest(keywords, withdraw = false) {
  unsentKeywords += 1;
  const reply = await post("suggest", { keywords, withdraw });
  unsentKeywords -= 1;
  if (reply) {
    showSuggested(reply.suggested);
    setTimeout(renew, 1000); // they are in use by then, unless the queue is large
  }
  return reply;
}

function showSuggested(suggested) {
  $("suggested").replaceChildren(...suggested.map(([word, isUsed]) => {
    const button = make("button", { type: "button", textContent: `${word}${isUsed ? "" : " (removed by the lead)"} ×` });
    button.setAttribute("aria-label", `Withdraw ${word}`);
    button.onclick = async ({ detail: clicks }) => clicks < 2 && (await suggest(word, true)) && tell(`Withdrew ${word}.`);
    return button;
  }));
}

// Enter closes the field, so that the next key is an answer and not the start of a keyword.
$("suggesting").addEventListener("submit", async (event) => {
  event.preventDefault();
  const keywords = $("keywords").value;
  $("keywords").value = "";
  leaveKeywords();
  if (!keywords.trim()) return;
  const reply = await suggest(keywords);
  if (!reply) {
    $("keywords").value = [keywords, $("keywords").value].filter(Boolean).join(", ");
    return open($("open-keywords"), true);
  }
  if (reply.removed.length) tell(`Not used, because the lead removed it: ${reply.removed.join(", ")}.`, true);
  else tell("Saved your keywords.");
});

const KEYS = { y: "yes", 1: "yes", n: "no", 0: "no", s: "skip", u: "undo", t: "open-note", k: "open-keywords" };
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing || isStopped) return;
  if (event.key === "Escape") leaveKeywords();
  if (event.target.matches("input, .note")) return;
  // On a keyboard with another alphabet, the key's position decides.
  const key = /^[\x00-\x7f]+$/.test(event.key) ? event.key : event.code.replace(/^Key|^Digit/, "");
  const button = $(KEYS[key.toLowerCase()] ?? `reason-${key.toLowerCase()}`);
  // Someone who types a word with no field open would answer with its y, n or s.
  if (/^[a-z]$/i.test(key) && (!button || performance.now() < typingUntil)) {
    typingUntil = performance.now() + 1000;
    return tell("That looks like typing, so it was no answer. T opens a note, and K the keywords.", true);
  }
  if (!button) return;
  event.preventDefault();
  button.click();
});

addEventListener("beforeunload", (event) => !isStopped && ((busy && actions > 1) || unsentKeywords) && event.preventDefault());
document.addEventListener("visibilitychange", renew);
setInterval(renew, 1000 * document.body.dataset.renewal);
showSuggested(JSON.parse(document.body.dataset.suggested));
act("task");
