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
const duration = (ms) => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;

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
