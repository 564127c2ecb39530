/** Localization. Each component defines a message table with Chinese and English translations. */

export type Language = "zh" | "en";

/** The Chinese and English versions of a message string or formatter function. */
type Translations = readonly [zh: unknown, en: unknown];

let currentLanguage: Language = getBrowserLanguage();

function getBrowserLanguage(): Language {
  return navigator.language.startsWith("zh") ? "zh" : "en";
}

export function setLanguage(language: Language | "auto"): void {
  currentLanguage = language === "auto" ? getBrowserLanguage() : language;
}

/** Returns the BCP 47 tag for `lang` attributes, which select the screen reader voice and the Han glyph variants. */
export function getLanguageTag(): string {
  return currentLanguage === "zh" ? "zh-CN" : "en";
}

/**
 * Converts a `table` such as `{ close: ["关闭", "Close"] }` to an object whose getters return the current language's
 * message.
 */
export function defineMessages<Table extends Record<string, Translations>>(
  table: Table & { [Key in keyof Table]: readonly [unknown, Table[Key][0]] },
): { readonly [Key in keyof Table]: Table[Key][0] } {
  const messages = {};
  for (const [key, [zh, en]] of Object.entries<Translations>(table)) {
    Object.defineProperty(messages, key, { enumerable: true, get: () => (currentLanguage === "zh" ? zh : en) });
  }
  return messages as { [Key in keyof Table]: Table[Key][0] };
}
