/**
 * Inserts text through the API of a rich editor whose undo history cannot be delimited by DOM events. This runs in the
 * page's script context, and receives only the inserted text.
 */

import { getSelectedRange } from "./selection";

export const RICH_INSERT_EVENT = "yibi-rich-insert";
/** Matches the editable elements of CKEditor 5 and Tiptap, and the frame bodies that may be UEditor or KindEditor. */
export const BRIDGED_EDITOR_SELECTOR = ".ck-editor__editable, .ProseMirror, body:not(.mce-content-body, .cke_editable)";

interface UEditor {
  body?: HTMLElement;
  fireEvent(name: string): void;
}

interface KindEditor {
  edit?: { doc?: Document };
  cmd: { selection(): void; select(): void };
  options: { afterChange?: () => void };
  addBookmark(shouldCheckSize: boolean): void;
}

interface CkRange {
  isEqual(other: CkRange | null): boolean;
}

interface CkEditor {
  editing: {
    mapper: { toModelRange(viewRange: unknown): CkRange };
    view: { domConverter: { domRangeToView(range: Range): unknown } };
  };
  model: {
    document: { selection: { getFirstRange(): CkRange | null; getAttributes(): Iterable<unknown> } };
    change(
      callback: (writer: {
        setSelection(range: CkRange): void;
        createText(text: string, attributes: unknown[]): unknown;
      }) => void,
    ): void;
    insertContent(content: unknown): void;
  };
  execute(command: string): void;
}

interface TiptapChain {
  setMeta(key: string, value: boolean): TiptapChain;
  setTextSelection(range: { from: number; to: number }): TiptapChain;
  command(callback: (context: { tr: { insertText(text: string): void } }) => boolean): TiptapChain;
  splitBlock(): TiptapChain;
  run(): void;
}

interface TiptapEditor {
  state: { selection: { from: number; to: number } };
  view: { posAtDOM(node: Node, offset: number): number };
  chain(): TiptapChain;
}

interface EditorGlobals {
  UE?: { instants?: Record<string, UEditor> };
  KindEditor?: { instances?: KindEditor[] };
}

/** Replaces the selected `range` of `element` with `text`. Returns false if `element` belongs to another editor. */
type TextInserter = (element: HTMLElement, text: string, range: Range) => boolean;

/** The key of the transaction metadata that prosemirror-history's `closeHistory` sets. */
const CLOSE_HISTORY_KEY = "closeHistory$";

function getParentGlobals({ ownerDocument }: HTMLElement): EditorGlobals {
  return (ownerDocument.defaultView?.frameElement?.ownerDocument.defaultView ?? {}) as EditorGlobals;
}

const insertIntoUEditor: TextInserter = (element, text) => {
  const editor = Object.values(getParentGlobals(element).UE?.instants ?? {}).find(({ body }) => body === element);
  if (!editor) return false;
  // `saveScene` also fires `contentChange` if the content differs from the previous scene.
  editor.fireEvent("saveScene");
  element.ownerDocument.execCommand("insertText", false, text);
  editor.fireEvent("saveScene");
  return true;
};

const insertIntoKindEditor: TextInserter = (element, text) => {
  const editor = getParentGlobals(element).KindEditor?.instances?.find(({ edit }) => edit?.doc?.body === element);
  if (!editor) return false;
  const saveUndoStep = () => {
    editor.cmd.selection();
    editor.addBookmark(false);
    editor.cmd.select(); // The bookmark splits the text nodes of the selection.
  };
  saveUndoStep();
  element.ownerDocument.execCommand("insertText", false, text);
  saveUndoStep();
  editor.options.afterChange?.call(editor);
  return true;
};

const insertIntoCkEditor: TextInserter = (element, text, range) => {
  const root = element.closest<Element & { ckeditorInstance?: CkEditor }>(".ck-editor__editable_inline");
  const editor = root?.ckeditorInstance;
  if (!editor) return false;
  const { model, editing } = editor;
  const { selection } = model.document;
  const modelRange = editing.mapper.toModelRange(editing.view.domConverter.domRangeToView(range));
  model.change((writer) => {
    if (!modelRange.isEqual(selection.getFirstRange())) writer.setSelection(modelRange);
    const attributes = [...selection.getAttributes()];
    for (const [index, line] of text.split("\n").entries()) {
      if (index) editor.execute("enter");
      if (line) model.insertContent(writer.createText(line, attributes));
    }
  });
  return true;
};

const insertIntoTiptap: TextInserter = (element, text, range) => {
  const { editor } = element as { editor?: TiptapEditor };
  if (!editor?.chain) return false;
  const from = editor.view.posAtDOM(range.startContainer, range.startOffset);
  const to = editor.view.posAtDOM(range.endContainer, range.endOffset);
  const { selection } = editor.state;
  const chain = editor.chain().setMeta(CLOSE_HISTORY_KEY, true);
  if (selection.from !== from || selection.to !== to) chain.setTextSelection({ from, to });
  for (const [index, line] of text.split("\n").entries()) {
    if (index) chain.splitBlock();
    chain.command(({ tr: transaction }) => (transaction.insertText(line), true));
  }
  chain.run();
  editor.chain().setMeta(CLOSE_HISTORY_KEY, true).run();
  return true;
};

const TEXT_INSERTERS = [insertIntoUEditor, insertIntoKindEditor, insertIntoCkEditor, insertIntoTiptap];

/** Handles `RICH_INSERT_EVENT` in `targetWindow`, and cancels it if an editor inserted the text. */
export function registerRichBridge(targetWindow: Window, signal?: AbortSignal): void {
  const handleInsert = (event: Event) => {
    const element = event.composedPath()[0] as HTMLElement;
    const range = getSelectedRange(element);
    const text = (event as CustomEvent<string>).detail;
    if (!range || !TEXT_INSERTERS.some((insertText) => insertText(element, text, range))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  targetWindow.addEventListener(RICH_INSERT_EVENT, handleInsert, { capture: true, signal });
}
