// Every element is made here, and text goes in only as text nodes, so no name can become markup.

import { pageAsLeft } from "./kept.js";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      if (value) element.addEventListener(name.slice(2), reporting(value));
    } else if (name === "style") {
      for (const [key, each] of Object.entries(value)) element.style.setProperty(key, each);
    } else if (value === true) {
      element.setAttribute(name, name.startsWith("aria-") ? "true" : "");
    } else if (value !== false && value != null) {
      element.setAttribute(name, value);
    }
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((each) => each || each === 0);

export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const classes = (...names) => names.filter(Boolean).join(" ");

export const counted = (count, thing) =>
  `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

export const waiting = (text) => h("span", { class: "waiting" }, text);

// On a phone a table of `cards` has no header, so a cell says what it is.
export const labelled = (label, value) => [h("span", { class: "label" }, `${label} `), value];

const owed = new WeakMap(); // by parent: the key that had the focus, when nothing could take it

/** Replace what is in `parent`. The focus stays with the same `data-key`, or goes to the default. */
export function show(parent, ...children) {
  const { activeElement: active, body } = document;
  const key = parent.contains(active) ? active.dataset.key : active === body && owed.get(parent);
  parent.replaceChildren(...present(children));
  owed.delete(parent);
  if (!key) return;
  const same = [...parent.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  const next = same ?? parent.querySelector("[data-default]");
  if (next) next.focus({ preventScroll: true });
  else owed.set(parent, key);
}

export function confirmed(question, yes, no) {
  const answer = (text, more) => button(text, () => dialog.close(text), more);
  const answers = h("p", { class: "actions" }, answer(no), answer(yes, { class: "primary" }));
  const dialog = h("dialog", { "aria-label": question }, h("p", {}, question), answers);
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => (dialog.remove(), resolve(dialog.returnValue === yes));
  });
}

export function report(error) {
  document.getElementById("alert").textContent = error?.message ?? "";
}

export function reporting(work) {
  return async (...given) => {
    try {
      await work(...given);
    } catch (error) {
      report(error);
    }
  };
}

/** It stays focusable when it is `off`, so that the keyboard does not lose its place. */
export function button(text, onclick, { off = false, key = text, ...attributes } = {}) {
  const own = { type: "button", "data-key": key, "aria-disabled": off, onclick: !off && onclick };
  return h("button", { ...own, ...attributes }, text);
}

export const field = (label, control) => h("label", {}, h("span", {}, label), control);

/** `choices` are pairs of value and text. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, text]) =>
    h("option", { value, selected: `${value}` === `${chosen}` }, text);
  return h("select", attributes, choices.map(option));
}

export function form(onsubmit, ...children) {
  const element = h("form", { class: "controls" }, children);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    report(null);
    await reporting(onsubmit)();
    element.ariaBusy = "false";
  });
  return element;
}

export const submit = (text) => h("button", { class: "primary" }, text);

export function table(label, headers, rows, look) {
  const cell = (each) => h("td", { class: typeof each === "number" && "number" }, each);
  const isNumber = (at) => rows.some((row) => typeof row[at] === "number");
  const header = (each, at) => h("th", { scope: "col", class: isNumber(at) && "number" }, each);
  return h(
    "div",
    { class: classes("scroll", look), tabindex: 0, role: "region", "aria-label": label },
    h(
      "table",
      {},
      h("thead", {}, h("tr", {}, headers.map(header))),
      h(
        "tbody",
        {},
        rows.map((row) => h("tr", {}, row.map(cell))),
      ),
    ),
  );
}

export function tabs(links, current) {
  const link = ([href, text]) =>
    h(
      "a",
      {
        href: text === current ? href : pageAsLeft(href),
        "aria-current": text === current && "page",
      },
      text,
    );
  return h("nav", { class: "tabs", "aria-label": "Parts of this page" }, links.map(link));
}
