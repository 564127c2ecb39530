import { createButton, createElement, setChildren } from "../dom/element";
import { keyActionLabels, messages } from "../i18n/settings";
import { DEFAULT_PREFERENCES, type KeyBindings } from "../settings/schema";
import { formatShortcut, formatShortcutLabel, isImeEvent, isModifierKey } from "../shared/keyboard";

const KEY_ACTIONS = Object.keys(DEFAULT_PREFERENCES.keys) as (keyof KeyBindings)[];

/** Matches the shortcuts for the clipboard, undo, text selection, the IME and the browser's own commands. */
const RESERVED_SHORTCUT_PATTERN =
  /^((Ctrl\+|Meta\+)([ACFLNPRSTVWXYZ]|Tab|Space|Insert)|(Ctrl\+Shift|Shift\+Meta)\+([TVZ]|Tab)|(Shift\+)?(Delete|Insert|Home|End|ArrowLeft)|Shift\+Arrow\w+|F5|F11|F12|Alt\+F4)$/;

function isReservedShortcut(shortcut: string, action: keyof KeyBindings): boolean {
  // The panel's shortcut is always active, so it must not be an editing key such as Enter.
  return (
    RESERVED_SHORTCUT_PATTERN.test(shortcut) || (action === "panel" && !/^$|^F\d|(Ctrl|Alt|Meta)\+/.test(shortcut))
  );
}

/**
 * Returns whether `action` and `otherAction` need different shortcuts. A slot action may share one with a popup action,
 * because it runs only if the popup does not handle the key.
 */
function canConflict(action: keyof KeyBindings, otherAction: keyof KeyBindings): boolean {
  return (
    action !== otherAction &&
    (action === "panel" || otherAction === "panel" || action.endsWith("Slot") === otherAction.endsWith("Slot"))
  );
}

export function createKeyEditor(
  initialKeys: KeyBindings,
  onSave: (changedKeys: Partial<KeyBindings>) => void,
): HTMLElement[] {
  let keys = initialKeys;
  let recordingAction: keyof KeyBindings | undefined;
  const notice = createElement("p", { className: "notice", role: "alert" });
  const buttons = new Map(KEY_ACTIONS.map((action) => [action, createKeyButton(action)]));

  function renderButtons(action?: keyof KeyBindings): void {
    recordingAction = action;
    setChildren(notice);
    for (const [buttonAction, button] of buttons) {
      button.textContent =
        buttonAction === action ? messages.pressKey : formatShortcutLabel(keys[buttonAction]) || messages.off;
      button.ariaLabel = `${keyActionLabels[buttonAction]}: ${button.textContent}`;
    }
  }

  function applyKeys(changedKeys: Partial<KeyBindings>): void {
    keys = { ...keys, ...changedKeys };
    onSave(changedKeys);
    renderButtons();
  }

  function createKeyButton(action: keyof KeyBindings): HTMLElement {
    const button = createButton("", () => renderButtons(action), "action key");
    button.addEventListener("blur", () => renderButtons());
    button.addEventListener("keydown", (event) => {
      if (recordingAction !== action || isImeEvent(event) || isModifierKey(event)) return;
      const shortcut = event.key === "Backspace" ? "" : formatShortcut(event);
      // These keys cancel the recording, and Tab moves the focus, unless the key is the action's own default.
      if (/^(Escape|(Shift\+)?Tab)$/.test(shortcut) && shortcut !== DEFAULT_PREFERENCES.keys[action])
        return renderButtons();
      event.preventDefault();
      const conflictingAction =
        shortcut &&
        KEY_ACTIONS.find((otherAction) => keys[otherAction] === shortcut && canConflict(action, otherAction));
      if (event.key.length === 1 && !event.ctrlKey && !event.altKey && !event.metaKey)
        setChildren(notice, messages.printableKeyError);
      else if (isReservedShortcut(shortcut, action)) setChildren(notice, messages.reservedKeyError);
      else if (conflictingAction) setChildren(notice, messages.formatKeyConflict(keyActionLabels[conflictingAction]));
      else applyKeys({ [action]: shortcut });
    });
    return button;
  }

  renderButtons();
  const rows = [...buttons].map(([action, button]) =>
    createElement("div", { className: "line" }, keyActionLabels[action], button),
  );
  return [
    createElement("small", {}, messages.keysHint),
    createElement("div", { className: "columns" }, ...rows),
    notice,
    createElement(
      "div",
      { className: "row" },
      createButton(messages.resetKeys, () => applyKeys(DEFAULT_PREFERENCES.keys), "action"),
    ),
  ];
}
