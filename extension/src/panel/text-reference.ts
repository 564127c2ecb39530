import type { Draft } from "../completion/draft";
import type { TabSession } from "../session/tab-session";
import { toUtf16Offset, type Span } from "../shared/text";

/** A span of the draft that a server response refers to. */
export interface TextReference {
  quotedText: string;
  selectInNote: () => void;
}

export function createTextReference(session: TabSession, draft: Draft, codePointSpan: Span): TextReference {
  const start = toUtf16Offset(draft.text, codePointSpan.start);
  const quotedText = draft.text.slice(start, toUtf16Offset(draft.text, codePointSpan.end));
  return {
    quotedText,
    selectInNote() {
      // The text may have changed since the request, so select the nearest occurrence.
      const currentText = session.draft.value?.text ?? "";
      const matchOffsets = [currentText.indexOf(quotedText, start), currentText.lastIndexOf(quotedText, start)].filter(
        (offset) => offset >= 0,
      );
      const [offset] = matchOffsets.sort((a, b) => Math.abs(a - start) - Math.abs(b - start));
      if (offset !== undefined) session.selectSpan({ start: offset, end: offset + quotedText.length });
    },
  };
}
