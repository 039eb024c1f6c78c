// Elements that share a word of `data-keys` are forms of one value or block. An element with `data-origin` was made
// for the thing with that key.
"use strict";

const HUES = [48, 190, 120, 330, 270, 20];

// Each choice is a hue and the keys of the element that was clicked.
let choices = [];

const words = (text) => text.split(" ");
const choiceOf = (keys) => choices.findLast((choice) => words(keys).some((key) => choice.keys.has(key)));

function paint() {
  for (const element of document.querySelectorAll("[data-keys], [data-origin]")) {
    const { keys, origin } = element.dataset;
    const choice = choiceOf(keys ?? origin);
    element.classList.toggle(keys === undefined ? "related" : "chosen", choice !== undefined);
    if (choice) element.style.setProperty("--marker", choice.hue);
  }
}

// Scrolls every other column to the first form of the choice, unless one is in view.
function reveal(choice, clicked) {
  for (const body of document.querySelectorAll(".body")) {
    const marked = [...body.querySelectorAll(".chosen, .line.related")];
    const own = marked.filter(({ dataset }) => choiceOf(dataset.keys ?? dataset.origin) === choice);
    const boxes = own.map((element) => element.getBoundingClientRect());
    const view = body.getBoundingClientRect();
    if (body.contains(clicked) || boxes.some((box) => box.bottom > view.top && box.top < view.bottom)) continue;
    if (boxes.length > 0) body.scrollTop += boxes[0].top - view.top - view.height / 3;
  }
}

function toggle(element) {
  const earlier = choiceOf(element.dataset.keys);
  if (earlier) {
    choices = choices.filter((choice) => choice !== earlier);
    return paint();
  }
  const hue = HUES.find((free) => choices.every((choice) => choice.hue !== free)) ?? choices.shift().hue;
  choices.push({ hue, keys: new Set(words(element.dataset.keys)) });
  paint();
  reveal(choices.at(-1), element);
}

document.addEventListener("click", ({ target }) => {
  const title = target.closest("h2 button");
  const linked = target.closest("[data-keys]");
  if (title) title.ariaExpanded = title.ariaExpanded === "false";
  if (linked) toggle(linked);
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  choices = [];
  paint();
});
