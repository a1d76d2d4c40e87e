"use strict";
// Ids reach the page through textContent only, so they stay text.
const $ = (id) => document.getElementById(id);
const { ids, workers, pairs } = JSON.parse($("data").textContent);
const listed = ids.slice(0, workers.tasks.length);
const dots = new Map([...$("plane").querySelectorAll("circle")].map((dot) => [dot.dataset.id, dot]));
const blankRow = $("nearest").tBodies[0].rows[0];
const count = (n) => n.toLocaleString("en");
const noun = (n, word) => `${count(n)} ${word}${n === 1 ? "" : "s"}`;
const percent = (share) =>
  `${Math.min(Math.max(Math.round(100 * share), +(share > 0)), 99 + (share >= 1))}%`;
let highlighted = [];

function pairRow(i) {
  const row = blankRow.cloneNode(true);
  const link = row.querySelector("a");
  link.textContent = link.title = ids[pairs.b[i]];
  const figures = [pairs.score[i].toFixed(3), percent(pairs.agreement_low[i]), pairs.cosine[i].toFixed(2)];
  row.querySelectorAll(".number").forEach((cell, n) => (cell.textContent = figures[n]));
  const fractions = [[pairs.agreed, pairs.shared], [pairs.same_wrong, pairs.either_wrong]];
  row.querySelectorAll(".meter").forEach((cell, n) => {
    const [part, whole] = fractions[n].map((column) => column[i]);
    cell.querySelector(".bar").style.setProperty("--share", whole ? part / whole : 0);
    cell.querySelector("b").textContent = whole ? percent(part / whole) : "–";
    cell.querySelector("small").textContent = `${count(part)} of ${count(whole)}`;
  });
  return row;
}

function profile(w) {
  const facts = [`Worker ${ids[w]} did ${noun(workers.tasks[w], "task")}`];
  if (workers.peers[w] >= 0) facts.push(`agreed with others ${percent(workers.peers[w])} of the time`);
  if (workers.checked[w]) {
    facts.push(`was right on ${percent(workers.accuracy[w])} of ${noun(workers.checked[w], "gold task")}`);
  }
  return `${new Intl.ListFormat("en-GB").format(facts)}.`;
}

function lookUp() {
  const typed = $("search").value;
  const loose = typed.trim().toLowerCase();
  const matches = listed.filter((id) => id.toLowerCase().includes(loose));
  const alike = matches.filter((id) => id.toLowerCase() === loose);
  const only = [alike, matches].find((some) => loose && some.length === 1);
  const w = listed.indexOf(listed.includes(typed) ? typed : only?.[0]);
  const rows = pairs.a.flatMap((a, i) => (a === w ? [i] : []));

  $("matches").replaceChildren(...matches.slice(0, 20).map((id) => new Option("", id)));
  $("nearest").tBodies[0].replaceChildren(...rows.map(pairRow));
  $("found").hidden = !rows.length;
  if (w >= 0) $("profile").textContent = profile(w) + (rows.length ? "" : " No one is like them.");
  else if (matches.length) $("profile").textContent = loose && `${count(matches.length)} ids match.`;
  else $("profile").textContent = "No such worker on this page.";

  highlighted = w < 0 ? [] : [ids[w], ...rows.map((i) => ids[pairs.b[i]])];
  for (const [id, dot] of dots) {
    dot.classList.toggle("chosen", id === highlighted[0]);
    dot.classList.toggle("near", highlighted.indexOf(id) > 0);
  }
  label();
}

// Names as many dots as have room, which depends on the window's width and the reader's fonts.
function label() {
  const leading = [...document.querySelectorAll("#pairs a")].slice(0, 20).map((a) => a.title);
  const wanted = new Set([...highlighted, ...leading, ...(dots.size <= 50 ? dots.keys() : [])]);
  const { width, height } = $("plane").getBoundingClientRect();
  const named = [...wanted].filter((id) => dots.has(id));
  const taken = named.map((id) => dots.get(id).getBBox());
  const apart = (p, q) =>
    p.x + p.width < q.x || q.x + q.width < p.x || p.y + p.height < q.y || q.y + q.height < p.y;
  $("labels").replaceChildren();
  named.forEach((id, n) => {
    const text = $("labels").appendChild(document.createElementNS($("plane").namespaceURI, "text"));
    const letters = [...id];
    text.textContent = letters.length > 16 ? `${letters.slice(0, 15).join("")}…` : id;
    const [dot, length] = [taken[n], text.getComputedTextLength()];
    const [x, y] = [dot.x + (dot.width - length) / 2, dot.y + dot.height / 2 - 6];
    const box = [[dot.x + dot.width + 3, y], [dot.x - length - 3, y], [x, dot.y - 14], [x, dot.y + dot.height + 2]]
      .map(([x, y]) => ({ x, y, width: length, height: 12 }))
      .filter((box) => box.x > 0 && box.y > 0 && box.x + length < width && box.y + 12 < height)
      .find((box) => taken.every((other) => apart(box, other)));
    if (!box) return text.remove();
    taken.push(box);
    text.setAttribute("x", box.x);
    text.setAttribute("y", box.y + 10);
  });
}

function button(onclick, ...content) {
  const made = Object.assign(document.createElement("button"), { onclick });
  made.append(...content);
  return made;
}

for (const table of document.querySelectorAll(".pairs:not(#nearest)")) {
  const [headings, rows] = [[...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  headings.forEach((heading, n) => {
    if (!rows[0].cells[n].dataset.value) return;
    const sort = () => {
      const value = (row) => row.cells[n].dataset.value;
      table.tBodies[0].append(...[...rows].sort((p, q) => value(q) - value(p)));
      for (const other of headings) other.ariaSort = other === heading ? "descending" : null;
    };
    heading.title = "Sort by this column";
    heading.append(button(sort, ...heading.childNodes));
  });
  if (rows.length > 10) {
    const fold = () => {
      more.textContent = table.classList.toggle("short") ? `Show ${rows.length} pairs` : "Show 10 pairs";
    };
    const more = Object.assign(button(fold), { className: "more" });
    table.parentNode.after(more);
    fold();
  }
}

document.addEventListener("click", ({ target }) => {
  const id = target.closest(".id a")?.title ?? target.dataset.id;
  if (id === undefined) return;
  $("search").value = id;
  lookUp();
});
$("search").addEventListener("input", lookUp);
addEventListener("resize", label);
lookUp();
