import { $, banner, keepUp, make, onAction, parse, request } from "./common.js";

const home = `./${location.search}`;
const LIVE = ["progress", "review", "labellers", "keywords"];
const targets = (section) => [...section.querySelectorAll("a, button")].map((one) => one.outerHTML).join();
const places = (section) => [...section.querySelectorAll("table button")].map((one) => one.getBoundingClientRect().x);
const shape = (section) => [section.offsetHeight, ...places(section)].join();
const sources = Object.fromEntries(LIVE.map((id) => [id, $(id).outerHTML]));

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const link = target.form.querySelector("a").href;
  try {
    await navigator.clipboard.writeText(link);
    for (const button of document.querySelectorAll(".copy")) button.textContent = button === target ? "Copied" : "Copy";
  } catch {
    prompt("Copy this link:", link); // the clipboard needs HTTPS or this machine
  }
});

// An action renews its own section, and leaves what is typed in the others.
onAction(async (form, message) => {
  const { id } = form.closest("section");
  const reply = await request(home);
  if (reply.ok) {
    $(id).replaceWith(parse(reply.text).getElementById(id));
    sources[id] = $(id).outerHTML;
  }
  banner(message);
});

// Nothing may move under a reader. A section is renewed by itself only if it is not in use, its
// height stays the same, and each row's buttons stay where they were and do what they did.
function renew(old, next) {
  const isTyped = [...old.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
  const isScrolled = [...old.querySelectorAll(".wide")].some((box) => box.scrollTop || box.scrollLeft);
  const [before, after] = [old, next].map((section) => section.querySelector("table"));
  const isReordered = (before && targets(before)) !== (after && targets(after));
  if (isTyped || isScrolled || isReordered || old.matches(":focus-within")) return false;
  const oldShape = shape(old);
  old.replaceWith(next);
  if (shape(next) === oldShape) return true;
  next.replaceWith(old);
  return false;
}

keepUp(home, (html) => {
  const fresh = parse(html);
  const waiting = LIVE.filter((id) => {
    const next = fresh.getElementById(id);
    const source = next.outerHTML;
    if (source !== sources[id] && renew($(id), next)) sources[id] = source;
    return source !== sources[id];
  });
  // A problem with the lead's last action stays until their next one.
  if ($("banner").matches(".problem")) return;
  banner(waiting.length ? "There are newer figures." : "");
  if (waiting.length) $("banner").append(make("button", { textContent: "Show them", onclick: () => location.reload() }));
});
