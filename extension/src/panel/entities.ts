import type { Entity } from "../api/types";
import { createElement } from "../dom/element";
import { assertionLabels, entityTypeLabels, messages, relationTypeLabels } from "../i18n/panel";
import { createLiveView } from "./live-view";
import { createTextReference } from "./text-reference";
import type { View, ViewContext } from "./view";

const MAX_DISPLAYED_ITEMS = 300;

export function createEntitiesView(viewContext: ViewContext): View {
  return createLiveView(viewContext, {
    route: "extract",
    debounceMs: 600,
    emptyMessage: messages.noEntities,
    buildRequest: (draft) => (draft.text.trim() ? { text: draft.text } : null),
    renderResponse({ entities, relations }, draft) {
      const createChip = (entity: Entity) => {
        const { quotedText, selectInNote } = createTextReference(viewContext.session, draft, entity);
        const { assertion = "present" } = entity;
        const assertionLabel = assertionLabels[assertion];
        const className = `chip ${assertion}`;
        return createElement(
          "button",
          { type: "button", className, onclick: selectInNote },
          quotedText,
          assertionLabel && createElement("small", {}, assertionLabel),
        );
      };
      const displayedEntities = entities.slice(0, MAX_DISPLAYED_ITEMS);
      const groups = Object.entries(entityTypeLabels).flatMap(([type, title]) => {
        const chips = displayedEntities.filter((entity) => entity.type === type).map(createChip);
        return createGroup(title, chips, "chips");
      });
      const relationRows = relations.slice(0, MAX_DISPLAYED_ITEMS).map(({ head, tail, type }) => {
        const relationLabel = createElement("small", { title: type }, `${relationTypeLabels[type] ?? type} →`);
        return createElement(
          "div",
          { className: "relation" },
          createChip(entities[head]!),
          relationLabel,
          createChip(entities[tail]!),
        );
      });
      return [...groups, ...createGroup(messages.relations, relationRows, "")];
    },
  });
}

/** Creates a heading and a container for `items`, deduplicated by text. Returns no elements if `items` is empty. */
function createGroup(title: string, items: HTMLElement[], className: string): HTMLElement[] {
  const uniqueItems = new Map(items.map((item) => [item.textContent, item]));
  return items.length
    ? [createElement("h3", {}, title), createElement("div", { className }, ...uniqueItems.values())]
    : [];
}
