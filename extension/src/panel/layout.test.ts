import * as fc from "fast-check";
import { test } from "vitest";
import { computePanelRect } from "./layout";

test("computePanelRect never overlaps the field", async () => {
  const lengthArbitrary = fc.integer({ min: 1, max: 1400 });
  const rectArbitrary = fc.record({
    x: lengthArbitrary,
    y: lengthArbitrary,
    width: lengthArbitrary,
    height: lengthArbitrary,
  });
  const noOverlapProperty = fc.property(rectArbitrary, (fieldRect) => {
    const rect = computePanelRect({ width: 1366, height: 768 }, fieldRect);
    if (!rect) return true;
    const overlapWidth = Math.min(rect.x + rect.width, fieldRect.x + fieldRect.width) - Math.max(rect.x, fieldRect.x);
    const overlapHeight =
      Math.min(rect.y + rect.height, fieldRect.y + fieldRect.height) - Math.max(rect.y, fieldRect.y);
    return overlapWidth <= 1 || overlapHeight <= 1;
  });
  await fc.assert(noOverlapProperty, { seed: 1 });
});
