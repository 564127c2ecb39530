import { expect, test } from "vitest";
import { setLanguage } from ".";
import { formatRelativeTime } from "./relative-time";

test.each([
  ["2026-03-10T06:05:00", "今天 06:05", false],
  ["2026-03-10", "今天", false],
  ["2026-03-09T23:50:00", "昨天 23:50", true],
  ["2026-02-28", "10天前 (2026-02-28)", true],
  ["2019", "2019", true],
  ["2019-05", "2019-05", true],
  ["入院时", "入院时", true],
])("formatRelativeTime formats %s", (time, label, isStale) => {
  setLanguage("zh");
  expect(formatRelativeTime(time, new Date("2026-03-10T08:00:00"))).toEqual({ label, isStale });
});
