// Keeps the live page current, and takes the reassurance out of any page that no longer is.
"use strict";
const POLL_MS = 2000, REDRAW_MS = 9000, PRESS_MS = 5000, LOST_AFTER_MS = 12000, REPORT_AGES_MS = 600000;

function outdated(text) {
  document.body.classList.toggle("outdated", Boolean(text));
  const notice = document.getElementById("outdated");
  if (notice.textContent !== text) notice.textContent = text;
}

function span(ms) {
  const units = [[86400000, "days"], [3600000, "h"], [60000, "min"]];
  const [size, unit] = units.find(([size]) => ms >= 2 * size) ?? [1000, "s"];
  return `${Math.round(ms / size)} ${unit}`;
}

function watchReport(madeMs) {
  const check = () => {
    const age = Date.now() - madeMs;
    if (age > REPORT_AGES_MS) outdated(`This report is ${span(age)} old. It shows how things were then.`);
  };
  check();
  setInterval(check, 10000);
  document.addEventListener("visibilitychange", check);
}

// Changes only what differs, so that focus, a selection, a click under way and an open panel all survive.
function patch(old, fresh, spared) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data && !spared(old)) old.data = fresh.data;
    return;
  }
  const byUser = (name) => name === "open" || name === "checked";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !byUser(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !byUser(name)) old.setAttribute(name, value);
  }
  patchChildren(old, fresh, spared);
}

function patchChildren(old, fresh, spared) {
  const kind = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const unused = new Map();
  for (const node of old.childNodes) unused.set(kind(node), [...(unused.get(kind(node)) ?? []), node]);
  const wanted = [...fresh.childNodes].map((node) => {
    const kept = unused.get(kind(node))?.shift();
    if (kept) patch(kept, node, spared);
    return kept ?? node;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  // A node that is moved loses its focus and selection, so the others move around it.
  const held = (node) => node.contains(document.activeElement) || spared(node);
  let next = old.firstChild;
  for (const node of wanted) {
    if (node === next || (node.parentNode === old && held(node))) next = node.nextSibling;
    else old.insertBefore(node, next);
  }
}

function watchLive() {
  const verdicts = document.getElementById("verdicts"), evidence = document.getElementById("evidence");
  const said = () => verdicts.firstElementChild.dataset;
  let heardAt = Date.now(), drawnAt = 0, drawnGist = null, drawing = false, asking = null, pressedAt = 0;

  function show(element, html, isNews) {
    const fresh = document.createElement("template"), selection = getSelection();
    fresh.innerHTML = html;
    // Selected figures stay as they are, but never in place of another verdict.
    const spare = !selection.isCollapsed && !isNews(fresh.content);
    patchChildren(element, fresh.content, (node) => spare && selection.containsNode(node, true));
  }

  async function redraw() {
    const { gist, query } = said();
    if (!gist) return evidence.replaceChildren(drawnGist = "");
    if (drawing || document.hidden || (gist === drawnGist && Math.abs(Date.now() - drawnAt) < REDRAW_MS)) return;
    drawing = true;
    try {
      const response = await fetch(`evidence?${query}`, { signal: AbortSignal.timeout(30000) });
      if (!response.ok) throw new Error(response.statusText);
      show(evidence, await response.text(), () => gist !== drawnGist);
      [drawnAt, drawnGist] = [Date.now(), gist];
    } catch {
      // The next poll tries again.
    }
    drawing = false;
  }

  function checkContact() {
    const silence = Math.abs(Date.now() - heardAt), lost = silence > LOST_AFTER_MS;
    outdated(lost ? `No contact with the device for ${span(silence)}. This page is out of date.` : "");
    const verdict = lost && "reassuring" in said() ? "" : said().title;
    document.title = [lost ? "No contact" : "", verdict, "edge-diag"].filter(Boolean).join(" · ");
  }

  // Also in a hidden tab, whose title shows the alarm.
  async function poll() {
    checkContact();
    if (asking) return;
    const request = (asking = new AbortController());
    const patience = setTimeout(() => request.abort(), LOST_AFTER_MS);
    try {
      const askedAt = Date.now(), response = await fetch(`verdicts${location.search}`, { signal: request.signal });
      const html = await response.text();
      if (!html.includes("data-title")) throw new Error(response.statusText);
      // Nothing may move away from under a finger.
      if (Math.abs(Date.now() - pressedAt) > PRESS_MS) {
        const headlines = (root) => [...root.querySelectorAll(".headline")].map((each) => each.textContent).join();
        show(verdicts, html, (fresh) => headlines(fresh) !== headlines(verdicts));
        heardAt = askedAt;  // an answer that waited in a suspended tab is as old as its question
      }
      checkContact();
      redraw();
    } catch {
      // `checkContact` tells of it, if it lasts.
    }
    clearTimeout(patience);
    if (asking === request) asking = null;
  }

  // A request from before a suspension may never be answered.
  function wake() {
    asking?.abort();
    asking = null;
    poll();
  }

  redraw();
  setInterval(poll, POLL_MS);
  for (const name of ["visibilitychange", "resume"]) document.addEventListener(name, wake);
  for (const name of ["pageshow", "online"]) addEventListener(name, wake);
  addEventListener("pointerdown", () => (pressedAt = Date.now()));
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (pressedAt = 0));
}

if ("live" in document.body.dataset) watchLive();
else if (document.body.dataset.made) watchReport(1000 * document.body.dataset.made);
