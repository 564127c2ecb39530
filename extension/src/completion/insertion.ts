import type { Editor, EditorSnapshot } from "../editors/editor";
import type { Span } from "../shared/text";

/** The maximum time for an editor to render inserted text. */
const RENDER_TIMEOUT_MS = 300;

let isInsertionInProgress = false;

/** Returns whether an insertion is in progress. Firefox fires the same events for it as for the user's typing. */
export function isInserting(): boolean {
  return isInsertionInProgress;
}

/**
 * Returns the caret, or the end of the selected sentence. A selection is usually a slot or a finding, which an
 * insertion must neither replace nor split.
 */
export function findInsertionOffset({ text, start, end }: EditorSnapshot): number {
  return start === end ? end : end - 1 + /^[^。！？\n]*[。！？]?/.exec(text.slice(end - 1))![0].length;
}

export interface InsertionResult {
  snapshot: EditorSnapshot;
  span: Span;
}

/** Removes all whitespace from `text`, because editors normalize spaces and line breaks differently. */
function stripWhitespace(text: string): string {
  return text.replace(/\s/g, "");
}

/** Replaces `span` with `text` and reads the field back. Returns null if the field does not contain the text. */
export async function insertAndVerify(
  editor: Editor,
  initialSnapshot: EditorSnapshot,
  span: Span,
  text: string,
): Promise<InsertionResult | null> {
  const constrainedText = editor.constrainText ? editor.constrainText(span, text) : text;
  if (!constrainedText) return null;
  isInsertionInProgress = true;
  try {
    await editor.replaceSpan(span, constrainedText);
  } finally {
    isInsertionInProgress = false;
  }
  // Some EHRs, including OpenEMR, mark a form as modified only on keyup.
  editor.element.dispatchEvent(new KeyboardEvent("keyup", { key: "Unidentified", bubbles: true, composed: true }));

  const expectedPrefix = stripWhitespace(initialSnapshot.text.slice(0, span.start) + constrainedText);
  const hasExpectedPrefix = ({ text }: EditorSnapshot) => stripWhitespace(text).startsWith(expectedPrefix);
  const snapshot = await waitForRender(
    editor,
    ({ text, end }) => stripWhitespace(text.slice(0, end)) === expectedPrefix,
  );
  return snapshot && hasExpectedPrefix(snapshot) ? { snapshot, span: { start: span.start, end: snapshot.end } } : null;
}

/** Resolves to the first snapshot of `editor` that satisfies `isRendered`, or to the current one after a timeout. */
export async function waitForRender(
  editor: Editor,
  isRendered: (snapshot: EditorSnapshot) => boolean,
): Promise<EditorSnapshot | null> {
  const deadline = performance.now() + RENDER_TIMEOUT_MS;
  for (;;) {
    // An editor that renders synchronously may still restore its caret later, as Element's inputs do.
    await new Promise((resolve) => setTimeout(resolve));
    const hasTimedOut = performance.now() > deadline;
    const snapshot = editor.readSnapshot();
    if (hasTimedOut || (snapshot && isRendered(snapshot))) return snapshot;
  }
}
