import { queryVisibleElements } from "../dom/visibility";

// Matches names that are generated, contain a patient number, or reflect the pointer's or the patient's state.
const UNSTABLE_NAME_PATTERN =
  /\d{3}|^(?:css|is|has|ng|el-id)-|^_?easyui_|--|hover|focus|(?:^|[-_])(?:(?:fe)?male|(?:wo)?man|boy|girl|nan|nv|active|selected|danger|warn(?:ing)?|success|critical|red|green|blue|pink|none|empty|yes)(?:$|[-_])/i;

export function isStableName(name: string): boolean {
  return !UNSTABLE_NAME_PATTERN.test(name);
}

function isUnique(selector: string, { ownerDocument }: Element): boolean {
  return queryVisibleElements(selector, [ownerDocument]).length === 1;
}

function buildLocalSelectors({ localName, classList }: Element): string[] {
  return [...classList].filter(isStableName).map((name) => `${localName}.${CSS.escape(name)}`);
}

/** Returns a selector that identifies `element` in its document by id, name or class, if there is one. */
function buildNamedSelector(element: Element): string | undefined {
  const name = element.getAttribute("name");
  return [
    ...(element.id && isStableName(element.id) ? [`#${CSS.escape(element.id)}`] : []),
    ...(name && isStableName(name) ? [`${element.localName}[name=${CSS.escape(name)}]`] : []),
    ...buildLocalSelectors(element),
  ].find((selector) => isUnique(selector, element));
}

/** Returns a selector for the closest named ancestor of `element`, inclusive. It does not depend on any position. */
export function buildRegionSelector(element: Element): string {
  if (element.matches("body") || !element.parentElement) return element.localName;
  return buildNamedSelector(element) ?? buildRegionSelector(element.parentElement);
}

export function buildUniqueSelector(element: Element): string {
  if (element.matches("body") || !element.parentElement) return element.localName;
  const namedSelector = buildNamedSelector(element);
  if (namedSelector) return namedSelector;
  const pathSelector = buildSiblingsSelector(element);
  if (isUnique(pathSelector, element)) return pathSelector;
  const siblings = [...element.parentElement.children];
  const index = siblings.indexOf(element);
  // Counting from both ends records the number of siblings, so that an inserted one is detected.
  const countFromEnd = element.parentElement.matches("body") ? "" : `:nth-last-child(${siblings.length - index})`;
  return `${pathSelector}:nth-child(${index + 1})${countFromEnd}`;
}

/** Returns a selector for `element` and its siblings with the same tag and first stable class. */
export function buildSiblingsSelector(element: Element): string {
  // The class of a row often marks it as odd, selected or abnormal.
  const localSelector = (element.matches("tr, li") ? undefined : buildLocalSelectors(element)[0]) ?? element.localName;
  return `${buildUniqueSelector(element.parentElement!)} > ${localSelector}`;
}
