import { getLanguageTag } from ".";

const MS_PER_DAY = 86_400_000;
/** FHIR also allows shorter dates: a year, or a year and month. */
const ISO_DATE_LENGTH = "2000-01-01".length;

/**
 * Formats `time` relative to `now`. `isStale` is true for any day but today, since such a value may no longer apply.
 */
export function formatRelativeTime(time: string, now = new Date()): { label: string; isStale: boolean } {
  // `Date` parses a date without a time as UTC, which can be the previous day in local time.
  const hasTimeOfDay = time.length > ISO_DATE_LENGTH;
  const timestamp = new Date(hasTimeOfDay ? time : `${time}T00:00`);
  if (time.length < ISO_DATE_LENGTH || Number.isNaN(timestamp.getTime())) return { label: time, isStale: true };

  const getStartOfDay = (dateText: Date) => new Date(dateText).setHours(0, 0, 0, 0);
  const elapsedDays = Math.round((getStartOfDay(now) - getStartOfDay(timestamp)) / MS_PER_DAY);
  const padTwoDigits = (number: number) => String(number).padStart(2, "0");
  const timeOfDay = hasTimeOfDay
    ? ` ${padTwoDigits(timestamp.getHours())}:${padTwoDigits(timestamp.getMinutes())}`
    : "";
  const dateText = hasTimeOfDay
    ? `${timestamp.getFullYear()}-${padTwoDigits(timestamp.getMonth() + 1)}-${padTwoDigits(timestamp.getDate())}`
    : time;
  if (elapsedDays < 0) return { label: dateText + timeOfDay, isStale: true };
  const relativeDay = new Intl.RelativeTimeFormat(getLanguageTag(), { numeric: "auto" }).format(-elapsedDays, "day");
  return {
    label: elapsedDays > 1 ? `${relativeDay} (${dateText})` : relativeDay + timeOfDay,
    isStale: elapsedDays > 0,
  };
}
