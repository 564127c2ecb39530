import { isStableName } from "./selector-builder";

/** Returns a key that identifies the frame of `ownerDocument` across patients, such as `top > main > /lis/report.do`. */
export function getFrameKey(ownerDocument: Document): string {
  const frame = ownerDocument.defaultView?.frameElement;
  if (!frame || ownerDocument === document) return "top";
  const frameName = getFrameName(frame);
  const namesakes = [...frame.ownerDocument.querySelectorAll("iframe, frame")].filter(
    (other) => other.checkVisibility() && getFrameName(other) === frameName,
  );
  const index = namesakes.indexOf(frame);
  return `${getFrameKey(frame.ownerDocument)} > ${frameName}${index > 0 ? `[${index}]` : ""}`;
}

function getFrameName(frame: Element): string {
  const path = (frame as HTMLIFrameElement).contentDocument?.location.pathname ?? "";
  return (
    [frame.getAttribute("name"), frame.id].find((name) => name && isStableName(name)) ??
    // A path segment with digits is a patient or visit id, and `;jsessionid=` changes with each login.
    path.replace(/;.*/, "").replace(/[^/.]*\d{3}[^/.]*|(?<=\/)\d+(?=\/|$)/g, "*")
  );
}
