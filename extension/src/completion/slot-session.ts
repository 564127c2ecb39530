import type { Slot } from "../api/types";
import type { EditorSnapshot } from "../editors/editor";
import { findChangedSpan, findSlots, type SlotSpan, type Span } from "../shared/text";

/** Returns the slot of `newText` that is its only difference from `oldText`, if any. */
export function findRestoredSlot(oldText: string, newText: string): Span | undefined {
  const change = findChangedSpan(oldText, newText);
  // The change starts inside the slot if an adjacent slot has the same prefix.
  return findSlots(newText).find(
    ({ start, end }) =>
      start <= change.start && change.start < Math.min(end, change.end) && change.end - change.start <= end - start,
  );
}

/**
 * Tab navigation through the slots in a range of the note. The end of the range and of each slot is measured from the
 * end of the text, because filling slots in order does not change those distances.
 */
export class SlotSession {
  private readonly startOffset: number;
  private readonly suffixLength: number;
  /** The text after the last slot. If it is missing, as after an undo, the range no longer exists. */
  private readonly trailingText: string;
  private readonly cachedSlots = new Map<number, Slot>();

  /**
   * Creates a session for `range` of `text`. `slots` has the server's options for the slots in that range, in order.
   */
  constructor(text: string, range: Span, slots: Slot[] = []) {
    this.startOffset = range.start;
    this.suffixLength = text.length - range.end;
    const spans = this.findSlotsInRange(text);
    this.trailingText = text.slice(spans.at(-1)?.end ?? range.end, range.end);
    spans.forEach((span, index) => {
      if (slots[index]) this.cachedSlots.set(text.length - span.end, slots[index]);
    });
  }

  /** Returns whether the range still exists and contains the selection. */
  containsSelection({ text, start, end }: EditorSnapshot): boolean {
    const endOffset = text.length - this.suffixLength;
    return (
      this.startOffset <= start && start < endOffset && end <= endOffset && text.endsWith(this.trailingText, endOffset)
    );
  }

  /** Returns the first slot after the selection or, if there is none, an empty span at the end of the range. */
  findNextSlot({ text, end }: EditorSnapshot): Span {
    const endOffset = text.length - this.suffixLength;
    return this.findSlotsInRange(text).find((span) => span.start >= end) ?? { start: endOffset, end: endOffset };
  }

  /** Returns the last slot before the selection or else the first slot, so that the focus stays while any is open. */
  findPreviousSlot({ text, start }: EditorSnapshot): Span | undefined {
    const spans = this.findSlotsInRange(text);
    return spans.filter((span) => span.end <= start).at(-1) ?? spans[0];
  }

  findSelectedSlot({ text, start, end }: EditorSnapshot): SlotSpan | undefined {
    return this.findSlotsInRange(text).find((span) => span.start === start && span.end === end);
  }

  /** Returns the cached options for `span`, if its offset and label still match a cached slot. */
  getCachedSlot(text: string, span: SlotSpan): Slot | undefined {
    const slot = this.cachedSlots.get(text.length - span.end);
    return slot?.label === span.label ? slot : undefined;
  }

  /** Clears the cache. Required on backward navigation, because a later edit shifts the preceding slots. */
  clearCachedSlots(): void {
    this.cachedSlots.clear();
  }

  private findSlotsInRange(text: string): SlotSpan[] {
    return findSlots(text).filter(
      ({ start, end }) => start >= this.startOffset && end <= text.length - this.suffixLength,
    );
  }
}
