// This signs the browser in, and adds live updates, the theme's switch, and the buttons that change things.
"use strict";

const POLL_MILLISECONDS = 2000;
const root = document.documentElement;
const find = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// This runs before the page is drawn, so that it does not flash in the other theme.
if (localStorage.theme) root.dataset.theme = localStorage.theme;

// The address that `snaffle serve` prints carries the token in its fragment, which no server is sent.
async function signInFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  sessionStorage.token = given;
  history.replaceState(null, "", location.pathname + location.search);
  const response = await fetch("/sign-in", { method: "POST", headers: { Authorization: `Bearer ${given}` } });
  if (response.ok) location.reload();
}
signInFromAddress();
addEventListener("hashchange", signInFromAddress);

async function fetchPage(address) {
  const response = await fetch(address, { headers: { Accept: "text/html" } });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Replaces the content, and keeps what is open and where the focus is. */
async function refresh() {
  const fresh = find("main", await fetchPage(location.href));
  const old = find("main");
  const open = new Set(all("details[open]", old).map((details) => details.dataset.key));
  const focused = document.activeElement;
  const row = focused.closest("details")?.dataset.key;
  all("details", fresh).forEach((details) => (details.open = open.has(details.dataset.key)));
  all("[data-loaded]", old).forEach((part) => find(`#${part.id}[data-load]`, fresh)?.replaceWith(part));
  const hadFocus = old.contains(focused);
  old.replaceWith(fresh);
  if (hadFocus) {
    const sameRow = all("details", fresh).find((details) => details.dataset.key === row);
    const sameLink = all("a", fresh).find((link) => link.getAttribute("href") === focused.getAttribute("href"));
    (sameRow?.firstElementChild ?? sameLink ?? fresh).focus({ preventScroll: true });
  }
}

/** A button must not move, or become another request's, while someone is about to press it. */
function isInUse() {
  const typed = all("main input:not([type=hidden])").some((input) => input.value !== input.defaultValue);
  return typed || !getSelection().isCollapsed || find("dialog[open], main form:focus-within, main form[data-post]:hover");
}

async function poll() {
  const live = find("#live");
  if (live.ariaPressed === "true" && !document.hidden && find("main").dataset.head) {
    const head = await fetch("/head").then((response) => (response.ok ? response.text() : null), () => null);
    live.textContent = head === null ? "Offline" : "Live";
    live.classList.toggle("offline", head === null);
    if (head !== null && head !== find("main").dataset.head && !isInUse()) await refresh().catch(() => {});
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

let toastTimer;
function say(message, isError) {
  const toast = find("#toast");
  toast.textContent = message;
  toast.classList.toggle("deny", isError);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), isError ? 12000 : 4000);
}

/** Asks for the name and the token. Says whether they were given. */
function identify(wasRefused) {
  const dialog = find("#identity");
  const { by, token } = find("form", dialog).elements;
  by.value = localStorage.by ?? "";
  token.value = wasRefused ? "" : (sessionStorage.token ?? "");
  find("[role=alert]", dialog).hidden = !wasRefused;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.returnValue) [localStorage.by, sessionStorage.token] = [by.value.trim(), token.value.trim()];
      resolve(Boolean(dialog.returnValue));
    };
  });
}

async function post(form, button) {
  const fields = [...all("input", form), button].filter((field) => field.name && field.value);
  const body = Object.fromEntries(fields.map(({ name, value, dataset }) => [name, "json" in dataset ? JSON.parse(value) : value]));
  for (let wasRefused = false; ; wasRefused = true) {
    if ((wasRefused || !localStorage.by || !sessionStorage.token) && !(await identify(wasRefused))) return;
    const response = await fetch(form.dataset.post, {
      method: "POST",
      headers: { Authorization: `Bearer ${sessionStorage.token}` },
      body: JSON.stringify({ ...body, by: localStorage.by }),
    });
    if (response.status === 401) continue;
    if (response.ok && !button.dataset.done) return location.reload();
    const message = response.ok ? button.dataset.done : (await response.json()).error;
    await refresh();
    return say(message, !response.ok);
  }
}

function showTarget() {
  const target = document.getElementById(location.hash.slice(1));
  const details = target?.closest("li")?.querySelector("details");
  if (details) {
    details.open = true;
    details.firstElementChild.focus();
  }
}

/** Lights a node of the binding graph, with its edges and their other ends. */
function light(event) {
  const graph = find(".graph");
  const node = event.target.closest?.("[data-node]")?.dataset.node;
  if (!graph) return;
  const edges = all("[data-ends]", graph).filter((edge) => edge.dataset.ends.split(" ").includes(node));
  const ends = edges.flatMap((edge) => edge.dataset.ends.split(" ")).concat(node);
  graph.classList.toggle("narrowed", Boolean(node));
  all("[data-ends], [data-node]", graph).forEach((part) => {
    part.classList.toggle("lit", edges.includes(part) || (Boolean(part.dataset.node) && ends.includes(part.dataset.node)));
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  if (form.dataset.post) {
    post(form, event.submitter).catch((error) => say(`The server cannot be reached: ${error.message}`, true));
  } else {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    location.assign(form.getAttribute("action") + (query.size ? `?${query}` : ""));
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) event.target.form.requestSubmit();
});
document.addEventListener("pointerover", light);
document.addEventListener("focusin", light);
addEventListener("hashchange", showTarget);

addEventListener("DOMContentLoaded", () => {
  find("#theme").onclick = () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
  };
  find("#live").onclick = ({ target }) => {
    target.ariaPressed = String(target.ariaPressed !== "true");
    target.textContent = target.ariaPressed === "true" ? "Live" : "Paused";
  };
  find("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  showTarget();
  setTimeout(poll, POLL_MILLISECONDS);
  all("[data-load]").forEach(async ({ id, dataset }) => {
    const page = await fetchPage(dataset.load);
    document.getElementById(id)?.replaceWith(page.getElementById(id) ?? find("main > *", page));
  });
});
