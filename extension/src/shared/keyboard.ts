type KeyPress = Pick<KeyboardEvent, "key" | "ctrlKey" | "altKey" | "shiftKey" | "metaKey">;

/** Formats a key press in the notation of the settings: "Tab", "Shift+Tab", "Ctrl+ArrowRight". */
export function formatShortcut({ key, ctrlKey, altKey, shiftKey, metaKey }: KeyPress): string {
  const keyName = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  return [ctrlKey && "Ctrl", altKey && "Alt", shiftKey && "Shift", metaKey && "Meta", keyName]
    .filter(Boolean)
    .join("+");
}

const KEY_SYMBOLS: Record<string, string> = {
  ArrowDown: "↓",
  ArrowUp: "↑",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
};

/** Formats `shortcut` for display, with the symbols printed on a keyboard: "Ctrl+→". */
export function formatShortcutLabel(shortcut: string): string {
  return shortcut.replace(/\w+$/, (key) => KEY_SYMBOLS[key] ?? key);
}

export function isModifierKey({ key }: KeyPress): boolean {
  return ["Shift", "Control", "Alt", "Meta"].includes(key);
}

/** Returns whether `event` belongs to an IME composition. Safari and some IMEs indicate this only by key code 229. */
export function isImeEvent(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}
