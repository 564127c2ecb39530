import { afterEach, expect, test, vi } from "vitest";
import { loadSettings } from "./extension-storage";

afterEach(() => void vi.unstubAllGlobals());

test("loadSettings uses the cached policy while managed storage is pending, then caches the new one", async () => {
  let resolvePolicy: (policy: object) => void = () => {};
  const storageSetMock = vi.fn();
  vi.stubGlobal("fetch", () => Promise.resolve(Response.json({ sites: [], token: "packaged" })));
  vi.stubGlobal("chrome", {
    runtime: { getURL: (path: string) => path },
    storage: {
      local: { get: () => Promise.resolve({ token: "stored", lastPolicy: { token: "old" } }), set: storageSetMock },
      managed: { get: () => new Promise((resolve) => (resolvePolicy = resolve)) },
    },
  });

  expect(await loadSettings()).toMatchObject({ settings: { token: "old" }, managedKeys: ["token"] });
  resolvePolicy({ token: "new" });
  await vi.waitFor(() => expect(storageSetMock).toHaveBeenCalledWith({ lastPolicy: { token: "new" } }));
});
