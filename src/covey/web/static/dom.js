// Building the page. Strings only ever become text nodes, so no name or value can act as markup.

export const byId = (id) => document.getElementById(id);

/** An element with these properties and children. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Give a menu these [value, label] pairs, and select one. An open menu is left undisturbed. */
export function fillMenu(menu, pairs, selected) {
  const present = [...menu.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(present) !== JSON.stringify(pairs)) {
    menu.replaceChildren(...pairs.map(([value, label]) => new Option(label, value)));
  }
  menu.value = selected;
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Write text, unless it is there already. A screen reader repeats whatever is written again. */
export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** A dot in a group's colour. */
export function swatch(colour) {
  const dot = make("i", { className: "swatch" });
  dot.style.background = colour;
  return dot;
}
