// What the pages can do beyond being read. This runs before the body is parsed, so that the theme is
// set before the first paint, and the keys work while a large page still loads.

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");

// Browsers can deny a page its storage, and then nothing is remembered.
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`instrlower ${key}`));
  } catch {
    return null;
  }
}

function remember(storage, key, value) {
  try {
    window[storage].setItem(`instrlower ${key}`, JSON.stringify(value));
  } catch {}
}

// The theme

const root = document.documentElement;

function applyTheme() {
  root.dataset.theme = recall("localStorage", "theme") ?? "system";
}

// Switching back to the system's theme follows the system again.
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = system === "dark" ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "system" : other;
  remember("localStorage", "theme", root.dataset.theme);
}

// A source file's page

// It grows while the page loads. After that an array is much faster to search.
let stops = document.getElementsByClassName("stop");
const lineOf = (row) => Number(row.id.slice(1));
const targetRow = () => (location.hash.startsWith("#L") ? byId(location.hash.slice(1)) : null);

// The index of the first item that passes a test, which all later ones pass too.
function firstWhere(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The line that is linked to, or if that is out of view, just above the first line in view.
function readingPosition() {
  const top = document.querySelector("header").offsetHeight;
  const isBelowTop = (element) => element.getBoundingClientRect().bottom > top;
  const target = targetRow();
  if (target && isBelowTop(target) && target.getBoundingClientRect().top < innerHeight) {
    return lineOf(target);
  }
  const firstInView = (parent) => parent?.children[firstWhere(parent.children, isBelowTop)];
  const row = firstInView(firstInView(byId("source")));
  return row ? lineOf(row) - 0.5 : 0;
}

// A block's height is only an estimate until it comes into view, which could push a line below it out
// of view again.
function layOutAround(row) {
  for (const block of [row.parentNode, row.parentNode.previousElementSibling]) {
    block?.classList.add("laid-out");
  }
}

function goTo(row) {
  layOutAround(row);
  location.replace(`#${row.id}`);
}

// Goes round at either end.
function goToMiss(isForward) {
  if (stops.length === 0) return;
  const line = readingPosition();
  const index = isForward
    ? firstWhere(stops, (stop) => lineOf(stop) > line)
    : firstWhere(stops, (stop) => lineOf(stop) >= line) - 1;
  goTo(stops[(index + stops.length) % stops.length]);
}

function showPlace() {
  const total = stops.length;
  const target = targetRow();
  const index = target ? firstWhere(stops, (stop) => lineOf(stop) >= lineOf(target)) : -1;
  byId("place").value =
    stops[index] === target
      ? `Miss ${number(index + 1)} of ${number(total)}`
      : `${total ? number(total) : "No"} ${total === 1 ? "miss" : "misses"}`;
  byId("next").disabled = byId("previous").disabled = total === 0;
}

// A set of tests is like "0-4,7", by their places among all names.
function testsOf(row) {
  const set = byId("source").dataset.sets.split(";")[row.dataset.set];
  return (set?.split(",") ?? []).flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return globalThis.testNames.slice(first, last + 1);
  });
}

// Shows a line's tests under it, or hides them again.
function toggleTests(row) {
  const shown = row.querySelector(".tests");
  if (shown) return shown.remove();
  const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const names = testsOf(row);
  const count = `${number(names.length)} ${names.length === 1 ? "test" : "tests"}`;
  const none = row.matches(".missed") ? "No test ran this line" : "It ran only outside any test";
  const [panel, list] = [make("aside"), make("ul")];
  for (const name of names) list.append(make("li", name));
  panel.className = "tests";
  panel.append(make("h2", names.length ? `${count} ran line ${lineOf(row)}` : none), list);
  row.append(panel);
}

function setUpTests() {
  byId("source").addEventListener("click", (event) => {
    const row = event.target.closest(".covered, .partial, .missed");
    const isSelecting = event.target.closest("code") && !getSelection().isCollapsed;
    if (row && !isSelecting && !event.target.closest(".tests")) toggleTests(row);
  });
}

function setUpFile() {
  if (globalThis.testNames) setUpTests();
  stops = [...stops];
  showPlace();
  addEventListener("hashchange", showPlace);
  byId("functions")?.addEventListener("click", (event) => {
    const row = byId(event.target.closest("a")?.hash.slice(1));
    if (row) layOutAround(row);
  });
  if (targetRow()) layOutAround(targetRow());
  // A line whose number is clicked is in view already, and should stay where it is.
  byId("source").addEventListener("click", (event) => {
    if (!event.target.matches("a") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const top = scrollY;
    goTo(event.target.parentNode);
    scrollTo({ top });
  });
}

// The index

// The entries of a list in the tree, each with its keys for the columns after the name.
function readEntries(list, parentPath) {
  return Array.from(list.children, (item, position) => {
    const details = item.querySelector("details");
    const row = details?.firstElementChild ?? item;
    const path = `${parentPath}/${row.firstElementChild.textContent.toLowerCase()}`;
    const tallies = JSON.parse(row.dataset.tallies);
    const shares = tallies.map(([covered, total]) => covered / total);
    const keys = [position, ...shares, tallies[0][1] - tallies[0][0]];
    const inner = details && readEntries(details.lastElementChild, path);
    return { item, details, path, keys, inner };
  });
}

// What has nothing to cover goes last in either direction.
function sortEntries(entries, column, sign) {
  entries.sort((a, b) => {
    const [x, y] = [a.keys[column], b.keys[column]];
    return Number.isNaN(x) - Number.isNaN(y) || sign * (x - y) || a.keys[0] - b.keys[0];
  });
  const list = entries[0].item.parentNode;
  list.replaceChildren();
  for (const { item, inner } of entries) {
    if (inner) sortEntries(inner, column, sign);
    list.append(item);
  }
}

// Shows the files whose paths have all the words, and returns how many those are.
function filterEntries(entries, words) {
  let total = 0;
  for (const { item, details, path, inner } of entries) {
    const shown = inner ? filterEntries(inner, words) : +words.every((word) => path.includes(word));
    item.hidden = shown === 0;
    if (details && shown && words.length) details.open = true;
    total += shown;
  }
  return total;
}

function setUpIndex() {
  const entries = readEntries(document.querySelector("#tree > ul"), "");
  const heads = [...document.querySelector(".heads").children];
  const directories = [...document.querySelectorAll("#tree details")];
  const fileCount = filterEntries(entries, []);
  const readFolds = () => Object.fromEntries(directories.map(({ id, open }) => [id, open]));
  const setFolds = (isOpen) => {
    for (const details of directories) details.open = isOpen(details.id) ?? details.open;
  };

  let order = { column: 0, sign: 1 };
  function sort(column, sign) {
    if (column !== order.column || sign !== order.sign) sortEntries(entries, column, sign);
    order = { column, sign };
    for (const head of heads) head.removeAttribute("aria-description");
    heads[column].setAttribute("aria-description", sign > 0 ? "ascending" : "descending");
  }
  heads.forEach((head, column) => {
    head.disabled = false;
    // The first click puts the worst first.
    const firstSign = column === heads.length - 1 ? -1 : 1;
    head.onclick = () => sort(column, column === order.column ? -order.sign : firstSign);
  });

  let foldsBeforeFilter = null;
  function filter() {
    const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) {
      foldsBeforeFilter ??= readFolds();
    } else if (foldsBeforeFilter) {
      setFolds((id) => foldsBeforeFilter[id]);
      foldsBeforeFilter = null;
    }
    const shown = filterEntries(entries, words);
    const all = `${number(fileCount)} ${fileCount === 1 ? "file" : "files"}`;
    byId("shown").value = words.length ? `${number(shown)} of ${all}` : all;
  }
  byId("filter").oninput = filter;
  byId("fold").onclick = () => setFolds(() => false);
  byId("unfold").onclick = () => setFolds(() => true);
  byId("fold").hidden = byId("unfold").hidden = directories.length === 0;

  // The tree is as it was left when the reader comes back from a file.
  const saved = recall("sessionStorage", location.pathname);
  sort(saved?.column ?? 0, saved?.sign ?? 1);
  setFolds((id) => saved?.folds[id]);
  byId("filter").value = location.hash ? "" : (saved?.filter ?? "");
  filter();
  addEventListener("pagehide", () => {
    const folds = foldsBeforeFilter ?? readFolds();
    remember("sessionStorage", location.pathname, {
      ...order,
      folds,
      filter: byId("filter").value,
    });
  });

  // A breadcrumb leads to its directory.
  const target = directories.find(({ id }) => location.hash === `#${id}`);
  for (const details of directories) details.open ||= details.contains(target ?? null);
  target?.scrollIntoView();
}

// Buttons and keys

const buttons = {
  theme: switchTheme,
  next: () => goToMiss(true),
  previous: () => goToMiss(false),
};

addEventListener("click", (event) => buttons[event.target.closest("button")?.id]?.());

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  const controls = [...document.querySelectorAll("header [aria-keyshortcuts], #filter")];
  const control = controls.find((it) => it.getAttribute("aria-keyshortcuts") === event.key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

applyTheme();
addEventListener("storage", applyTheme);
addEventListener("pageshow", (event) => event.persisted && applyTheme());
addEventListener("DOMContentLoaded", () => {
  if (byId("source")) setUpFile();
  if (byId("tree")) setUpIndex();
});
