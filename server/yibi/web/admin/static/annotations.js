// Renders a text with highlighted entities, and its relations as arrows above them.

import { createElement } from "./dom.js";
import { translate } from "./i18n.js";

const ARROW_LEVEL_HEIGHT_PX = 20;

/** Replace the children of `container` with `text`, annotated with `entities` and `relations`. */
export function drawAnnotations(container, text, { entities, relations }) {
  const characters = [...text]; // the server's offsets count code points
  const entityElements = entities.map((entity) => createEntityElement(characters, entity));
  const lines = splitIntoSegments(characters, entities, relations).map(([start, end]) => {
    const line = createElement("div.line");
    let offset = start;
    entities.forEach((entity, index) => {
      if (entity.start < offset || entity.end > end) return;
      line.append(createElement("span", characters.slice(offset, entity.start).join("")), entityElements[index]);
      offset = entity.end;
    });
    line.append(createElement("span", characters.slice(offset, end).join("")));
    return line;
  });
  container.replaceChildren(...lines.map((line) => createElement("div.segment", line)));
  for (const line of lines) {
    const lineRelations = relations.filter(
      ({ head, tail }) => line.contains(entityElements[head]) && line.contains(entityElements[tail]),
    );
    if (lineRelations.length) line.before(drawArrows(line, lineRelations, entityElements));
  }
}

function createEntityElement(characters, { start, end, type, assertion }) {
  const label = assertion === "present" ? translate(type) : `${translate(type)} · ${translate(assertion)}`;
  const highlight = createElement("mark", characters.slice(start, end).join(""));
  return createElement(`span.entity.${type}.${assertion}`, highlight, createElement("small", label));
}

/** Return `[start, end]` ranges of `characters`, split after each punctuation mark that no entity or relation spans. */
function splitIntoSegments(characters, entities, relations) {
  const entityGroups = [
    ...entities.map((entity) => [entity]),
    ...relations.map(({ head, tail }) => [entities[head], entities[tail]]),
  ];
  const isSpanned = (offset) =>
    entityGroups.some((group) => group.some(({ start }) => start < offset) && group.some(({ end }) => end > offset));
  const breakOffsets = characters.flatMap((character, index) =>
    /[，。；！？;\n]/.test(character) && !isSpanned(index + 1) ? [index + 1] : [],
  );
  const endOffsets = [...new Set([...breakOffsets, characters.length])];
  return endOffsets.map((end, index) => [endOffsets[index - 1] ?? 0, end]);
}

/** Return an SVG as wide as `line` with an arrow for each of `relations`. Longer arrows are stacked above shorter ones. */
function drawArrows(line, relations, entityElements) {
  const getCenterX = (index) => entityElements[index].offsetLeft + entityElements[index].offsetWidth / 2;
  const getArrowWidth = ({ head, tail }) => Math.abs(getCenterX(head) - getCenterX(tail));
  const arrows = [];
  for (const relation of [...relations].sort((first, second) => getArrowWidth(first) - getArrowWidth(second))) {
    const [left, right] = [getCenterX(relation.head), getCenterX(relation.tail)].sort(
      (first, second) => first - second,
    );
    const overlappingArrows = arrows.filter((arrow) => arrow.left < right && left < arrow.right);
    arrows.push({ ...relation, left, right, level: 1 + Math.max(0, ...overlappingArrows.map(({ level }) => level)) });
  }
  const height = ARROW_LEVEL_HEIGHT_PX * Math.max(...arrows.map(({ level }) => level)) + 16;
  const arrowElements = arrows.map(({ head, tail, type, level }) => {
    // Higher arrows end closer to the entity's center, so that arrows that share an entity do not cross.
    const inset = Math.sign(getCenterX(tail) - getCenterX(head)) * (2 + 10 / level);
    const [startX, endX] = [getCenterX(head) + inset, getCenterX(tail) - inset];
    const topY = height - ARROW_LEVEL_HEIGHT_PX * level;
    const cornerX = Math.sign(inset) * 6;
    return createSvgElement(
      "g",
      { class: "relation" },
      createSvgElement("title", {}, translate(type)),
      createSvgElement("path", {
        d: `M${startX} ${height}V${topY + 6}q0 -6 ${cornerX} -6H${endX - cornerX}q${cornerX} 0 ${cornerX} 6V${height - 5}`,
      }),
      createSvgElement("polygon", { points: `${endX - 3},${height - 6} ${endX + 3},${height - 6} ${endX},${height}` }),
      createSvgElement("text", { x: (startX + endX) / 2, y: topY - 3 }, type),
    );
  });
  return createSvgElement("svg", { width: line.offsetWidth, height }, ...arrowElements);
}

function createSvgElement(tagName, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tagName);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
