/** Elements that insert their text into the note. */

import type { Suggestion } from "../api/types";
import { createElement } from "../dom/element";
import { countSavedCharacters } from "../shared/text";
import { createSourceList, renderAnnotatedText } from "./annotated-text";
import type { ViewContext } from "./view";

/**
 * Makes a click, Enter, Space or a drag on `element` insert `suggestion`. A <button> is unsuitable because it does not
 * wrap inline and is not draggable in Firefox.
 */
export function makeInsertable(viewContext: ViewContext, element: HTMLElement, suggestion: Suggestion): HTMLElement {
  Object.assign(element, { role: "button", tabIndex: 0, draggable: true });
  // Ignore the second click of a double click.
  element.addEventListener("click", ({ detail }) => detail > 1 || void viewContext.insertText(suggestion));
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    element.click();
  });
  element.addEventListener("dragstart", ({ dataTransfer }) => {
    if (!dataTransfer) return;
    dataTransfer.setData("text/plain", suggestion.text);
    dataTransfer.effectAllowed = "copy";
    // Recorded on `dragstart` because the drop may rerender the view before `dragend`. They are listed once inserted.
    viewContext.setDraggedFindings(suggestion.findings ?? []);
  });
  element.addEventListener("dragend", ({ dataTransfer }) => {
    if (dataTransfer?.dropEffect === "copy")
      viewContext.session.preferences.addSavedCharacters(countSavedCharacters(suggestion.text));
    else viewContext.setDraggedFindings([]);
  });
  return element;
}

export function createSuggestionCard(
  viewContext: ViewContext,
  suggestion: Suggestion,
  ...heading: (Node | string)[]
): HTMLElement {
  const card = createElement(
    "div",
    { className: "card" },
    heading.length > 0 && createElement("small", {}, ...heading),
    createElement("p", { lang: "zh-CN" }, ...renderAnnotatedText(suggestion)),
    createSourceList(suggestion),
  );
  return makeInsertable(viewContext, card, suggestion);
}
