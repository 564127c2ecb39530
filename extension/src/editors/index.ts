import { isYibiHost, iterateAncestors } from "../dom/traversal";
import { CanvasEditor } from "./canvas/editor";
import type { TextField } from "./caret-mirror";
import type { Editor } from "./editor";
import { isExcludedField } from "./field-filter";
import { findLabels } from "./labels";
import { PlainTextEditor } from "./plain";
import { RichTextEditor } from "./rich";

export interface Field {
  editor: Editor;
  labels: string[];
}

function createEditor(focusedElement: HTMLElement): Editor | null {
  if (focusedElement.matches("textarea.ce-inputarea")) return new CanvasEditor(focusedElement);
  if (focusedElement.localName === "textarea" || focusedElement.localName === "input") {
    const field = focusedElement as TextField;
    // Other canvas editors, including DCWriter, use a small hidden proxy input that never contains the note.
    const isProxy = field.offsetWidth < 20 || getComputedStyle(field).opacity === "0";
    return ["textarea", "text"].includes(field.type) && !isProxy ? new PlainTextEditor(field) : null;
  }
  return focusedElement.isContentEditable ? new RichTextEditor(focusedElement) : null;
}

/** Returns the note field for `focusedElement`, or null if the element is unsupported or excluded. */
export function detectField(focusedElement: HTMLElement): Field | null {
  const editor = createEditor(focusedElement);
  if (!editor) return null;
  const ancestors = [...iterateAncestors(editor.element)];
  if (ancestors.some(isYibiHost)) return null;
  const labels = findLabels(editor.element);
  return isExcludedField(editor.element, ancestors, labels) ? null : { editor, labels };
}
