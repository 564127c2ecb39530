/** Attaches event listeners to this document and its same-origin frames, including dynamically created ones. */

import { getFocusPath } from "../dom/traversal";

export type EventHandlers = { [Type in keyof WindowEventMap]?: (event: WindowEventMap[Type]) => void };

/** No event is fired for `document.open()`, or for a click from another window directly into a frame. */
const FOCUS_POLL_INTERVAL_MS = 500;

/**
 * Chrome does not mark its `compositionend` as trusted, so that handler requires a trusted `compositionstart`. The
 * panel dispatches `resize` when it narrows the page, which only triggers measurement.
 */
const UNTRUSTED_EVENT_ALLOWLIST = new Set(["compositionend", "resize"]);

const INTERACTION_START_EVENTS = new Set(["focusin", "click", "keydown", "compositionstart", "beforeinput"]);

/** Buffers input events while the worker starts. The returned function stops buffering and returns the events. */
export function bufferInputEvents(): () => Event[] {
  const bufferedEvents: Event[] = [];
  const abortController = new AbortController();
  for (const type of [...INTERACTION_START_EVENTS, "compositionend"]) {
    addEventListener(type, (event) => bufferedEvents.push(event), { capture: true, signal: abortController.signal });
  }
  return () => (abortController.abort(), bufferedEvents);
}

/**
 * Passes trusted events to `handlers`, starting with `bufferedEvents`, and repeatedly calls `onFocus` with the focused
 * element.
 */
export function attachListeners(
  handlers: EventHandlers,
  onFocus: (element: HTMLElement | null) => void,
  signal: AbortSignal,
  bufferedEvents: Event[] = [],
): void {
  const eventTypes = new Set([...Object.keys(handlers), "focusin", "focus", "blur"]);

  function handleEvent(event: Event): void {
    if (!event.isTrusted && !UNTRUSTED_EVENT_ALLOWLIST.has(event.type)) return;
    // When the focus moves into a frame, `activeElement` is updated after the event.
    if (event.type === "blur" || event.type === "focus") setTimeout(updateFocus);
    // Focus changes within a shadow root fire no event outside it, and a patient change resets the current field.
    if (INTERACTION_START_EVENTS.has(event.type) && !(event as InputEvent).isComposing) updateFocus(false);
    (handlers[event.type as keyof EventHandlers] as ((event: Event) => void) | undefined)?.(event);
  }

  /** Adds the listeners to `targetWindow`. Idempotent, so it also restores listeners erased by `document.open()`. */
  function attachToWindow(targetWindow: Window): void {
    for (const type of eventTypes) targetWindow.addEventListener(type, handleEvent, { capture: true, signal });
    // A frame's `load` event does not propagate to the window.
    targetWindow.document.addEventListener("load", handleFrameLoad, { capture: true, signal });
  }

  function attachToFrame(element: Element): void {
    const targetWindow = (element as HTMLIFrameElement).contentDocument?.defaultView;
    if (targetWindow) attachToWindow(targetWindow);
  }

  function handleFrameLoad(event: Event): void {
    attachToFrame(event.target as Element);
  }

  function updateFocus(shouldReattach = true): void {
    if (signal.aborted) return;
    const focusPath = getFocusPath();
    if (shouldReattach) {
      attachToWindow(window);
      focusPath.forEach(attachToFrame);
    }
    onFocus((focusPath.at(-1) as HTMLElement | undefined) ?? null);
  }

  const pollTimer = setInterval(() => document.hasFocus() && updateFocus(), FOCUS_POLL_INTERVAL_MS);
  signal.addEventListener("abort", () => clearInterval(pollTimer));
  updateFocus();
  bufferedEvents.splice(0).forEach(handleEvent);
}
