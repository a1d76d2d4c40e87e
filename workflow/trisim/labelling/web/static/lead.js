// The page works without this script, which copies links, asks before revoking, and keeps up.
const loadedAt = performance.now();
const home = new URL(`../${location.search}`, import.meta.url);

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

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  // After the first click of a double click, another document's button is in the same place.
  const isTooSoon = performance.now() - loadedAt < 350 && event.target.matches(".case, .wide");
  if (isTooSoon || (question && !confirm(question))) event.preventDefault();
});

// A section is left alone while it is in use.
setInterval(async () => {
  const response = document.hidden || location.pathname !== home.pathname ? null : await fetch(home).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ["progress", "labellers", "disagreements", "keywords", "notes"]) {
    const [old, next] = [document, fresh].map((page) => page.getElementById(id));
    const isTyped = [...old.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
    const isScrolled = [...old.querySelectorAll(".wide, .text")].some((box) => box.scrollTop || box.scrollLeft);
    const isPointedAt = id !== "progress" && old.matches(":hover");
    if (!(isTyped || isScrolled || isPointedAt || old.matches(":focus-within"))) old.replaceWith(next);
  }
}, 10000);
