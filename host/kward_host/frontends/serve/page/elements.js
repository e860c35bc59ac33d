"use strict";

// Small makers of elements. Strings become text nodes, so nothing that a hook says is ever read as markup.

const $ = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

const text = (className, words, tag = "div") => words && make(tag, { className }, words);
const row = (...children) => make("div", { className: "row" }, ...children);
const cell = (className, ...children) => make("td", { className }, ...children);
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 2 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);

// A screen reader would read the same words again at each poll.
function say(id, words, className = "hint") {
  if ($(id).textContent !== words) $(id).textContent = words;
  $(id).className = className;
}

// Children that are in place are left alone, so that focus and selection in them stay.
function arrange(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

// What is rebuilt gets its focus back by its label.
function keepingFocus(parent, rebuild) {
  const label = parent.contains(document.activeElement) && document.activeElement.ariaLabel;
  rebuild();
  if (label) [...parent.querySelectorAll("[aria-label]")].find((each) => each.ariaLabel === label)?.focus({ preventScroll: true });
}

function badge(word, element = make("span", { className: "badge" })) {
  if (element.dataset.word !== word) element.dataset.word = element.textContent = word;
  return element;
}

function onSubmit(id, action) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}
