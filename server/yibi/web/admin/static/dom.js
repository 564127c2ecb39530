// DOM helpers. Children are nodes or text, so server data is never parsed as HTML.

export const findElement = (selector) => document.querySelector(selector);

/** Return an element for `tagAndClasses`, such as "td.number", with the truthy `children` appended. */
export function createElement(tagAndClasses, ...children) {
  const [tagName, ...classNames] = tagAndClasses.split(".");
  const element = document.createElement(tagName);
  element.classList.add(...classNames);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const createTableRow = (cells, cellTagName = "td") =>
  createElement(
    "tr",
    cells.map((cell) => createElement(cellTagName, cell)),
  );

export const createTable = (headings, rows) =>
  createElement("table", createElement("thead", createTableRow(headings, "th")), createElement("tbody", rows));

/** Return a list item with `content`, and a button labelled `buttonLabel` that calls `onClick`. */
export function createActionItem(content, buttonLabel, onClick) {
  const button = createElement("button.link", buttonLabel);
  button.addEventListener("click", onClick);
  return createElement("li", createElement("span", content), button);
}

const renderedDataBySelector = new Map();

/** Fill `selector` with `render(data)` only if `data` changed, which preserves focus, selection and open details. */
export function renderIfChanged(selector, data, render) {
  const serializedData = JSON.stringify(data);
  if (renderedDataBySelector.get(selector) === serializedData) return;
  renderedDataBySelector.set(selector, serializedData);
  findElement(selector).replaceChildren(...[render(data)].flat().filter(Boolean));
}
