"use strict";
// Ids reach the page through textContent only, so they stay text.
const $ = (id) => document.getElementById(id);
const { ids, names, labels, workers, pairs } = JSON.parse($("data").textContent);
const listed = ids.slice(0, workers.tasks.length);
const dots = new Map([...document.querySelectorAll("#plane circle")].map((dot) => [dot.dataset.id, dot]));
const blankRow = $("nearest").tBodies[0].rows[0];
const count = (n) => n.toLocaleString("en");
const noun = (n, word) => `${count(n)} ${word}${n === 1 ? "" : "s"}`;
const percent = (share) =>
  `${Math.min(Math.max(Math.round(100 * share), +(share > 0)), 99 + (share >= 1))}%`;
const address = (role, id) => `#${role}=${encodeURIComponent(id)}`;
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const place = new Map(listed.map((id, w) => [id, w]));
const hasGroups = workers.group.some(Boolean);
const MOST_ROWS = 1000;
const shorten = (id, short) => (Object.hasOwn(short, id) ? short[id] : id);
let highlighted = [];

// The answers are unpacked when they are first needed, so that the page opens at once.
let unpacking;
const answers = () => (unpacking ??= unpack());

async function unpack() {
  const text = atob($("packed").textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  const data = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
  const task = new Uint32Array(data.upheld.length);
  let end = 0;
  data.rows.forEach((n, t) => task.fill(t, end, (end += n)));
  const rowsWith = (codes, code) => {
    const rows = [];
    for (let i = codes.indexOf(code); i >= 0; i = codes.indexOf(code, i + 1)) rows.push(i);
    return rows;
  };
  return { ...data, task, rowsWith, ids: data.texts[0] };
}

const read = ({ codes, names }, i) => names[codes[i]];
const textCell = (textContent) => make("td", { className: "id", textContent });

function linkCell(role, id) {
  const cell = textCell("");
  cell.append(make("a", { textContent: role === "worker" ? shorten(id, names) : id, title: id, href: address(role, id) }));
  return cell;
}

function figureCell(value, format) {
  const cell = make("td", { className: "number", textContent: value >= 0 ? format(value) : "–" });
  cell.dataset.value = value >= 0 ? value : "";
  return cell;
}

function rowOf(...cells) {
  const row = make("tr");
  row.append(...cells);
  return row;
}

// New rows come in their own order, so any sort arrow goes.
function refill(table, rows, caption) {
  table.tBodies[0].replaceChildren(...rows);
  for (const heading of table.tHead.rows[0].cells) heading.ariaSort = null;
  table.createCaption().textContent = caption;
  table.parentNode.parentNode.hidden = !rows.length;
  fold(table, table.id !== "votes");
}

// The position of the id that was typed, or of the only one that holds the text, and what to say if there is none.
function search(input, among, role) {
  const loose = input.value.trim().toLowerCase();
  const matches = loose ? among.filter((id) => id.toLowerCase().includes(loose)) : among;
  const alike = matches.filter((id) => id.toLowerCase() === loose);
  const only = [alike, matches].find((some) => loose && some.length === 1);
  input.list.replaceChildren(...matches.slice(0, 20).map((id) => new Option("", id)));
  const otherwise = matches.length ? `${count(matches.length)} ids match.` : `No such ${role} on this page.`;
  return [among.indexOf(among.includes(input.value) ? input.value : only?.[0]), loose && otherwise];
}

async function lookUpTask() {
  const data = $("task-search").value ? await answers() : { ids: [], kept: [] };
  const [t, otherwise] = search($("task-search"), data.ids, "task");
  const rows = t < 0 ? [] : data.rowsWith(data.task, t);
  const tally = new Map();
  for (const i of rows) tally.set(read(data.answer, i), (tally.get(read(data.answer, i)) ?? 0) + 1);
  const votes = (i) => tally.get(read(data.answer, i));
  rows.sort((i, j) => votes(j) - votes(i) || collator.compare(read(data.answer, i), read(data.answer, j)));
  const voteRow = (i) => {
    const w = place.get(read(data.worker, i));
    const group = hasGroups ? [figureCell(workers.group[w] || -1, count)] : [];
    const flag = workers.flag[w] === "constant" ? "one answer" : workers.flag[w] || (workers.reason[w] ? "inaccurate" : "");
    const cells = [linkCell("worker", read(data.worker, i)), textCell(read(data.answer, i))];
    return rowOf(...cells, figureCell(workers.accuracy[w], percent), ...group, textCell(flag));
  };
  const split = [...tally].sort((p, q) => q[1] - p[1]).map(([answer, n]) => `${count(n)} for “${answer}”`);
  const first = rows.length > MOST_ROWS ? `The first ${count(MOST_ROWS)} of ` : "";
  refill($("votes"), rows.slice(0, MOST_ROWS).map(voteRow), `${first}${noun(rows.length, "answer")}${split.length < 7 ? `: ${split.join(", ")}` : ""}`);
  const kept = (name, n) => [make("dt", { textContent: name }), make("dd", { textContent: data.texts[n + 1][t] })];
  $("kept").replaceChildren(...(t < 0 ? [] : data.kept.flatMap(kept)));
  const verdict = () =>
    data.gold[t]
      ? `has the gold answer “${read(data.chosen, t)}”`
      : `was given the answer “${read(data.chosen, t)}”, with a confidence of ${percent(data.confidence[t])}`;
  $("verdict").textContent = t < 0 ? otherwise : `Task ${data.ids[t]} ${verdict()}.`;
  return data.ids[t];
}

async function showOutvoted(id) {
  refill($("outvoted"), [], "");
  const data = id === undefined ? undefined : await answers();
  if (!data || id !== highlighted[0]) return; // another worker was chosen meanwhile
  const rows = data.rowsWith(data.worker.codes, data.worker.names.indexOf(id)).filter((i) => !data.upheld[i]);
  rows.sort((i, j) => data.confidence[data.task[j]] - data.confidence[data.task[i]]);
  const row = (i, t = data.task[i]) =>
    rowOf(linkCell("task", data.ids[t]), textCell(read(data.answer, i)), textCell(read(data.chosen, t)), figureCell(data.confidence[t], percent));
  const among = $("packed").dataset.partial ? " of those that this page holds" : "";
  const shown = rows.length > MOST_ROWS ? `. These are the clearest ${count(MOST_ROWS)}` : ", the clearest first";
  refill($("outvoted"), rows.slice(0, MOST_ROWS).map((i) => row(i)), `Outvoted on ${noun(rows.length, "task")}${among}${shown}`);
}

function pairRow(i) {
  const row = blankRow.cloneNode(true);
  const link = row.querySelector("a");
  const id = ids[pairs.b[i]];
  Object.assign(link, { textContent: shorten(id, names), title: id, href: address("worker", id) });
  const figures = [pairs.score[i].toFixed(3), percent(pairs.agreement_low[i]), pairs.cosine[i].toFixed(2)];
  row.querySelectorAll(".number").forEach((cell, n) => {
    cell.textContent = figures[n];
    cell.dataset.value = parseFloat(figures[n]);
  });
  const fractions = [[pairs.agreed, pairs.shared], [pairs.same_wrong, pairs.either_wrong]];
  row.querySelectorAll(".meter").forEach((cell, n) => {
    const [part, whole] = fractions[n].map((column) => column[i]);
    cell.dataset.value = whole ? part / whole : "";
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
    facts.push(`was right on ${percent(workers.on_gold[w])} of ${noun(workers.checked[w], "gold task")}`);
  }
  const [mean, low, high] = ["", "_low", "_high"].map((end) => workers[`accuracy${end}`][w]);
  const accuracy = mean < 0 ? "" : `Estimated accuracy ${percent(mean)} (${percent(low)} to ${percent(high)}).`;
  const group = workers.group[w] ? `They are in group ${workers.group[w]}.` : "";
  return `${new Intl.ListFormat("en-GB").format(facts)}. ${accuracy} ${group} ${workers.reason[w]}`;
}

async function lookUpWorker() {
  const [w, otherwise] = search($("search"), listed, "worker");
  const rows = pairs.a.flatMap((a, i) => (a === w ? [i] : []));
  refill($("nearest"), rows.map(pairRow), "The workers whose answers are most like theirs");
  $("profile").textContent = w < 0 ? otherwise : profile(w);

  highlighted = w < 0 ? [] : [ids[w], ...rows.map((i) => ids[pairs.b[i]])];
  for (const [id, dot] of dots) {
    dot.classList.toggle("chosen", id === highlighted[0]);
    dot.classList.toggle("near", highlighted.indexOf(id) > 0);
  }
  label();
  await showOutvoted(listed[w]);
  return listed[w];
}

// Names as many dots as have room, which depends on the window's width and the reader's fonts.
// A name is placed from its dot's own coordinates, so it follows the dot onto paper.
function label() {
  if (!dots.size) return;
  const leading = [...document.querySelectorAll("#review a, #copiers a, #pairs a")].slice(0, 20).map((a) => a.title);
  const wanted = new Set([...highlighted, ...leading, ...(dots.size <= 50 ? dots.keys() : [])]);
  const { width, height } = $("plane").getBoundingClientRect();
  const named = [...wanted].filter((id) => dots.has(id));
  const taken = named.map((id) => dots.get(id).getBBox());
  const apart = (p, q) =>
    p.x + p.width < q.x || q.x + q.width < p.x || p.y + p.height < q.y || q.y + q.height < p.y;
  $("labels").replaceChildren();
  named.forEach((id, n) => {
    const text = $("labels").appendChild(document.createElementNS($("plane").namespaceURI, "text"));
    text.textContent = shorten(id, labels);
    const [dot, length] = [taken[n], text.getComputedTextLength()];
    const [x, y] = [dot.x + (dot.width - length) / 2, dot.y + dot.height / 2 - 6];
    const box = [[dot.x + dot.width + 3, y], [dot.x - length - 3, y], [x, dot.y - 14], [x, dot.y + dot.height + 2]]
      .map(([x, y]) => ({ x, y, width: length, height: 12 }))
      .filter((box) => box.x > 0 && box.y > 0 && box.x + length < width && box.y + 12 < height)
      .find((box) => taken.every((other) => apart(box, other)));
    if (!box) return text.remove();
    taken.push(box);
    const { cx, cy } = dots.get(id).attributes;
    const [dx, dy] = [box.x - dot.x - dot.width / 2, box.y + 10 - dot.y - dot.height / 2];
    for (const [name, value] of Object.entries({ x: cx.value, y: cy.value, dx, dy })) text.setAttribute(name, value);
  });
}

const collator = new Intl.Collator("en", { numeric: true });

// Numbers go from the highest at first, and text from A. Empty cells come last either way.
function sortBy(heading) {
  const [table, n] = [heading.closest("table"), heading.cellIndex];
  const numeric = heading.matches(".number, .meter");
  const falling = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  const key = (row) => (numeric ? row.cells[n].dataset.value : row.cells[n].textContent);
  const compare = numeric ? (p, q) => p - q : collator.compare;
  const rows = [...table.tBodies[0].rows].sort(
    (p, q) => !key(p) - !key(q) || (falling ? -1 : 1) * compare(key(p), key(q)),
  );
  table.tBodies[0].append(...rows);
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = falling ? "descending" : "ascending";
}

function fold(table, short) {
  const [more, { length }] = [table.parentNode.nextElementSibling, table.tBodies[0].rows];
  table.classList.toggle("short", short);
  Object.assign(more, { hidden: length <= 10, textContent: `Show ${short ? count(length) : 10} rows`, ariaExpanded: !short });
}

for (const table of document.querySelectorAll(".pairs")) {
  for (const heading of table.tHead.rows[0].cells) {
    // A real button would be left out of the headings that are repeated on each printed sheet.
    const sorter = make("span", { role: "button", tabIndex: 0, onclick: () => sortBy(heading) });
    sorter.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      sortBy(heading);
    };
    sorter.append(...heading.childNodes);
    heading.append(sorter);
  }
  const more = make("button", { className: "more" });
  // The button moves with the end of the table, so the focus goes to the first new row, or the view to the button.
  more.onclick = () => {
    const opens = table.classList.contains("short");
    fold(table, !opens);
    if (opens) Object.assign(table.tBodies[0].rows[10], { tabIndex: -1 }).focus();
    else more.scrollIntoView({ block: "center" });
  };
  table.parentNode.after(more);
  fold(table, true);
}
$("accuracies").querySelector("th.number").ariaSort = "descending";

const lookUps = {
  worker: { input: $("search"), section: $("lookup"), show: lookUpWorker },
  task: { input: $("task-search"), section: $("task-lookup"), show: lookUpTask },
};

// The address names the worker or task that is shown, so links, Back and reloading all work.
async function follow() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const [role, { input, section, show }] of Object.entries(lookUps)) {
    if (!asked.has(role) && location.hash) continue;
    const id = asked.get(role) ?? "";
    if (input.value !== id) {
      input.value = id;
      await show();
    }
    if (!asked.has(role)) continue;
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  }
  // After Back, the link that was followed from here gets the focus, at its old place on the screen.
  const { link, top } = followed[history.state] ?? {};
  if (link?.isConnected) {
    link.focus({ preventScroll: true });
    scrollBy(0, link.getBoundingClientRect().top - top);
  }
}

const followed = [];
addEventListener("hashchange", follow);
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (!link) return;
  // A link to the present address changes nothing by itself.
  const stays = link.getAttribute("href") === location.hash;
  history.replaceState(stays ? null : followed.push({ link, top: link.getBoundingClientRect().top }) - 1, "");
  if (stays) setTimeout(follow);
});
for (const [role, { input, show }] of Object.entries(lookUps)) {
  input.addEventListener("input", show);
  input.addEventListener("keydown", async ({ key }) => {
    const id = key === "Enter" ? await show() : undefined;
    if (id !== undefined) location.hash = address(role, id);
  });
}
addEventListener("resize", label);
matchMedia("print").addEventListener("change", label);
lookUpWorker();
follow();
