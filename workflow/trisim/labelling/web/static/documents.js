// The list never changes by itself, and an action changes only the entry that it is about.
import { banner, keepUp, onAction, parse, remember } from "./common.js";

const draftOf = (form) => `listed note ${form.querySelector("[name=id]").value}`;

function restoreDraft(form) {
  form.elements.note.value = remember(draftOf(form)) ?? form.elements.note.value;
}

onAction((form, html, sent) => {
  const [old, next] = [form.closest(".said"), parse(html).querySelector(".said")];
  if (form.matches(".mine")) {
    if (form.elements.note.value === (sent.note ?? form.elements.note.defaultValue)) remember(draftOf(form), null);
    const focused = [...form.elements].indexOf(document.activeElement);
    const fresh = next.querySelector(".mine");
    // Answers that came meanwhile would push the buttons down, so only the form is replaced.
    form.replaceWith(fresh);
    restoreDraft(fresh);
    fresh.querySelector(".state").prepend("Saved. ");
    fresh.elements[focused]?.focus({ preventScroll: true });
    banner("");
  } else {
    old.replaceWith(next);
    restoreDraft(next.querySelector(".mine"));
    banner(`Parted ${sent.name}. It will be labelled by itself.`);
  }
});

document.addEventListener("input", ({ target }) => target.name === "note" && remember(draftOf(target.form), target.value));
document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select, .filters [type=checkbox]")) target.form.submit();
  // A new reason for a no that stands is saved at once. Otherwise it waits for the No button.
  if (target.name === "reason") target.form.querySelector(".no[aria-pressed=true]")?.click();
});
document.querySelectorAll(".mine").forEach(restoreDraft);
keepUp("alive");
