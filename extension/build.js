// Bundles the extension and the embed script into the Python package, for `yibi extension` and the server.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const extensionDirectory = import.meta.dirname;
const outputDirectory = join(extensionDirectory, "../server/yibi/extension/built");

const commonOptions = {
  absWorkingDir: extensionDirectory,
  bundle: true,
  minify: true,
  charset: "ascii", // Legacy EHR pages are GBK-encoded, and would decode the scripts as GBK.
  target: ["chrome109", "firefox128"],
  loader: { ".css": "text" },
  logLevel: "warning",
  write: false,
};

const results = await Promise.all([
  build({
    ...commonOptions,
    outdir: join(outputDirectory, "extension"),
    entryPoints: {
      content: "src/content/main.ts",
      worker: "src/background/main.ts",
      bridge: "src/content/bridge.ts",
      options: "src/options/index.ts",
      popup: "src/popup/index.ts",
    },
  }),
  build({
    ...commonOptions,
    outdir: join(outputDirectory, "extension"),
    entryPoints: ["static/**/*.*"],
    loader: { ".html": "copy", ".json": "copy", ".png": "copy" },
  }),
  build({
    ...commonOptions,
    outdir: join(outputDirectory, "embed"),
    entryPoints: { yibi: "src/embed/main.ts" },
    globalName: "Yibi",
  }),
]);

// Skip unchanged files, because a running server or another test may be reading them.
for (const { path, contents } of results.flatMap(({ outputFiles }) => outputFiles)) {
  if ((await readFile(path).catch(() => null))?.equals(contents)) continue;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, contents);
}
