import type { Rect } from "../dom/geometry";
import type { Span } from "../shared/text";

/** The state of the last focused note field. It is retained while the focus is elsewhere, such as in the panel. */
export interface Draft {
  /** Unique for each combination of field, frame and patient. */
  id: string;
  /** Identifies the field across page loads, for `pausedFields`. */
  key: string;
  label: string;
  section?: string;
  text: string;
  selection: Span;
  /** The field's bounds in the top frame's viewport. For a field in a cross-origin frame, the bounds of that frame. */
  rect: Rect;
}
