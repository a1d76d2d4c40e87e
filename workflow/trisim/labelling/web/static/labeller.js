// Users' text reaches the page only through textContent, append and value, never as HTML.
const $ = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");
// An answer this soon is a double click or a bounce, and not about the new document.
const TOO_SOON_MS = { click: 350, key: 120 };
const OUTCOMES = { yes: "Saved: yes", no: "Saved: no", skip: "Skipped" };

let state = { task: null, last: null };
let shownAt = 0;
let actions = 0; // tells a renewal that it has been overtaken
let busy = false;
let sentNote = ""; // what the field held when the action began
let unsentKeywords = 0;

function tell(message, isProblem = false) {
  $("notice").textContent = message;
  $("notice").classList.toggle("problem", isProblem);
}

// The server ignores a repeat, so a request is sent again until it is answered.
async function post(action, body = {}, again = true) {
  for (let pause = 250; ; pause = Math.min(2 * pause, 4000)) {
    const request = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(20000) };
    try {
      const response = await fetch(action, request);
      if (response.ok) return await response.json();
      if (response.status < 500) return tell(await response.text(), true);
    } catch {
      // The connection was lost.
    }
    if (!again) return;
    tell("Not saved yet: the queue cannot be reached. Trying again…", true);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

function write(element, pieces) {
  const mark = (text) => Object.assign(document.createElement("mark"), { textContent: text });
  if (JSON.stringify(pieces) === element.written) return; // keep any selection
  element.written = JSON.stringify(pieces);
  element.replaceChildren(...pieces.map(([text, isKeyword]) => (isKeyword ? mark(text) : text)));
}

function open(button, isOpen) {
  button.ariaExpanded = isOpen;
  $(button.getAttribute("aria-controls")).hidden = !isOpen;
}

function show(next) {
  const { task } = next;
  const isNew = task?.loan !== state.task?.loan;
  state = next;
  $("question").textContent = next.question || "Is this document relevant?";
  $("progress").textContent =
    `· ${number(next.answered)} answered · ${number(next.labelled)} of ${number(next.documents)} labelled`;
  $("document").hidden = !task;
  $("idle").hidden = Boolean(task);
  $("why").textContent = next.problem || "No document is waiting for you. Any new one will appear here.";
  $("revisit").hidden = !next.skipped;
  for (const id of ["yes", "no", "skip", "open-note"]) $(id).disabled = !task;
  $("undo").disabled = !next.last;
  if (task) {
    $("id").textContent = task.id;
    write($("title"), task.title);
    write($("text"), task.text);
  }
  if (isNew) {
    const { value } = $("note");
    const typedMeanwhile = busy && value.startsWith(sentNote) ? value.slice(sentNote.length) : "";
    $("note").value = (task?.note ?? "") + typedMeanwhile;
    open($("open-note"), Boolean($("note").value) || document.activeElement === $("note"));
    $("scroller").scrollTop = 0;
    // Space then scrolls the document, and does not press the last button again.
    // A field keeps the focus, or the rest of what is typed there would be taken for answers.
    if (!document.activeElement.matches("input")) $("scroller").focus();
    shownAt = performance.now();
  }
}

async function act(action, body, message = () => "") {
  if (busy) return;
  busy = true;
  actions += 1;
  sentNote = $("note").value;
  $("scroller").ariaBusy = true;
  const next = await post(action, body);
  if (next) {
    show(next);
    tell(message(next), next.saved === false);
  }
  $("scroller").ariaBusy = busy = false;
}

function answer(outcome) {
  if (!state.task) return;
  const { loan, id } = state.task;
  $("scroller").focus(); // a tap does not take it from a field in every browser
  act("answer", { loan, outcome, note: $("note").value }, ({ saved }) =>
    saved ? `${OUTCOMES[outcome]} (${id})` : `${id} was already answered in another window.`);
}

function undo() {
  if (!state.last) return;
  const { loan, id } = state.last;
  act("undo", { loan }, () => `Undone (${id})`);
}

async function renew() {
  if (busy || document.hidden) return;
  const before = actions;
  const next = await post("task", {}, false);
  if (!next || actions !== before) return;
  if (state.task && state.task.loan !== next.task?.loan) tell("That document was taken while you were away.");
  show(next);
}

function onClick(id, action) {
  $(id).addEventListener("click", ({ detail: clicks, isTrusted }) => {
    const wait = id.startsWith("open") ? 0 : TOO_SOON_MS[clicks ? "click" : "key"];
    if (clicks !== 2 && performance.now() - shownAt >= wait) action(!isTrusted);
  });
}
for (const outcome of Object.keys(OUTCOMES)) onClick(outcome, () => answer(outcome));
onClick("undo", undo);
onClick("revisit", () => act("revisit"));
for (const [button, field] of [["open-note", "note"], ["open-keywords", "keywords"]]) {
  // Its key never closes a field, since the letters that follow are meant for it.
  onClick(button, (isKey) => {
    open($(button), isKey || $(button).ariaExpanded !== "true" || Boolean($(field).value));
    $(field).focus();
  });
}

function leaveKeywords() {
  $("scroller").focus();
  open($("open-keywords"), false);
}

// The field stays in use after Enter, for those who give one keyword at a time.
$("suggesting").addEventListener("submit", async (event) => {
  event.preventDefault();
  const keywords = $("keywords").value;
  if (!keywords.trim()) return leaveKeywords();
  $("keywords").value = "";
  unsentKeywords += 1;
  const reply = await post("suggest", { keywords });
  unsentKeywords -= 1;
  if (!reply) {
    $("keywords").value = [keywords, $("keywords").value].filter(Boolean).join(", ");
    return;
  }
  $("suggested").textContent = `You suggested: ${reply.suggested.join(", ")}`;
  tell("Saved your keywords. Suggest more, or press Enter to go back.");
  setTimeout(renew, 1000); // they are in use by then, unless the queue is large
});

const KEYS = { y: "yes", 1: "yes", n: "no", 0: "no", s: "skip", u: "undo", t: "open-note", k: "open-keywords" };
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.key === "Escape") leaveKeywords();
  if (event.target.matches("input")) {
    if (event.key === "Enter" && event.target === $("note")) $("scroller").focus();
    return;
  }
  // On a keyboard with another alphabet, the key's position decides.
  const key = /^[\x00-\x7f]+$/.test(event.key) ? event.key : event.code.replace(/^Key|^Digit/, "");
  if (!Object.hasOwn(KEYS, key.toLowerCase())) return;
  event.preventDefault();
  $(KEYS[key.toLowerCase()]).click();
});

addEventListener("beforeunload", (event) => ((busy && actions > 1) || unsentKeywords) && event.preventDefault());
document.addEventListener("visibilitychange", renew);
setInterval(renew, 1000 * document.body.dataset.renewal);
act("task");
