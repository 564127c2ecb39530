// Run from the repository root, so that the server's demo and admin pages are linted too.

import { readdirSync } from "node:fs";
import javascript from "@eslint/js";
import imports, { createNodeResolver } from "eslint-plugin-import-x";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

/** The entries of extension/src, highest layer first. An entry may import only from itself and from lower layers. */
const LAYERS = [
  ["stored-formats.test.ts"],
  ["content", "embed", "popup"],
  ["options"],
  ["panel", "background"],
  ["patient"],
  ["session"],
  ["completion"],
  ["editors"],
  ["dom", "i18n"],
  ["settings"],
  ["shared"],
  ["api"],
];

const unassignedEntries = readdirSync(new URL("src", import.meta.url)).filter(
  (entry) => !entry.startsWith(".") && !LAYERS.flat().includes(entry),
);
if (unassignedEntries.length)
  throw new Error(`Add ${unassignedEntries.join(", ")} to LAYERS in ${import.meta.filename}.`);

const zones = LAYERS.flatMap((layer, layerIndex) => {
  const sameOrHigherEntries = LAYERS.slice(0, layerIndex + 1).flat();
  return layer.map((target) => ({ target, from: sameOrHigherEntries.filter((entry) => entry !== target) }));
}).filter((zone) => zone.from.length);

export default defineConfig(
  {
    plugins: { "import-x": imports },
    settings: {
      "import-x/extensions": [".js", ".ts"],
      "import-x/resolver-next": [createNodeResolver({ extensions: [".js", ".ts"] })],
    },
    rules: {
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
      "import-x/no-duplicates": ["error", { "prefer-inline": true }],
      "import-x/order": ["error", { alphabetize: { order: "asc" }, groups: [["builtin", "external"]] }],
    },
  },
  {
    files: ["extension/src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/no-import-type-side-effects": "error",
      "import-x/no-restricted-paths": ["error", { basePath: "extension/src", zones }],
    },
  },
  {
    files: ["server/yibi/web/**/*.js"],
    extends: [javascript.configs.recommended],
    languageOptions: { globals: { ...globals.browser, Yibi: "readonly" } },
    rules: { "import-x/named": "error", "import-x/namespace": "error", "import-x/no-unresolved": "error" },
  },
);
