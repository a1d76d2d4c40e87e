// The list never changes by itself, and an action changes only the entry that it is about.
import { banner, fit, keepUp, onAction, onNoteEnd, parse, remember } from "./common.js";

const draftOf = (form) => `note ${form.querySelector("[name=id]").value}`;

function restoreDraft(form) {
  form.elements.note.value = remember(draftOf(form)) ?? form.elements.note.value;
  showUnsaved(form);
}

function showUnsaved(form) {
  const { note, reason } = form.elements;
  const state = form.querySelector(".state");
  let problem = note.value.trim() === note.defaultValue ? "" : "Your note is not saved yet.";
  if (reason?.value && !form.querySelector(".no[aria-pressed=true]")) problem = "A reason is saved only with a no.";
  state.saved ??= state.textContent;
  state.textContent = problem || state.saved;
  state.classList.toggle("problem", Boolean(problem));
  fit(note);
}

onAction((form, html, sent) => {
  const [old, next] = [form.closest(".said"), parse(html).querySelector(".said")];
  if (form.matches(".mine")) {
    if (form.elements.note.value === sent.note) remember(draftOf(form), null);
    const focused = [...form.elements].indexOf(document.activeElement);
    const fresh = next.querySelector(".mine");
    // Answers that came meanwhile would push the buttons down, so only the form is replaced.
    form.replaceWith(fresh);
    fresh.querySelector(".state").prepend("Saved. ");
    restoreDraft(fresh);
    fresh.elements[focused]?.focus({ preventScroll: true });
    banner("");
  } else {
    old.replaceWith(next);
    restoreDraft(next.querySelector(".mine"));
    banner(`Parted ${sent.name}. It will be labelled by itself.`);
  }
});

onNoteEnd((note) => note.form.querySelector("button").click());
document.addEventListener("input", ({ target }) => {
  if (target.name === "note") remember(draftOf(target.form), target.value);
  if (target.form.matches(".mine")) showUnsaved(target.form);
});
document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select, .filters [type=checkbox]")) target.form.submit();
  // A new reason for a no that stands is saved at once. Otherwise it waits for the No button.
  if (target.name === "reason") target.form.querySelector(".no[aria-pressed=true]")?.click();
});
document.querySelectorAll(".mine").forEach(restoreDraft);
keepUp("alive");
