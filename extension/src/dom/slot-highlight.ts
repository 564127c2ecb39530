import { findSlots, splitAtSlots } from "../shared/text";
import { createElement } from "./element";

/** Returns `text` as nodes, with each slot replaced by a <mark> that contains `formatLabel(label)`. */
export function highlightSlots(text: string, formatLabel = (label: string) => label): (Node | string)[] {
  const marks = findSlots(text).map(({ label }) => createElement("mark", {}, formatLabel(label)));
  return splitAtSlots(text).flatMap((segment, index) => [segment, marks[index] ?? ""]);
}
