// Generates src/api/openapi.d.ts from the server's OpenAPI document. With --check, fails if that file is stale.
// The output is committed, so building the extension requires neither Python nor the generator.

import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { parseArgs } from "node:util";
import generateTypes, { astToString } from "openapi-typescript";
import { format, resolveConfig } from "prettier";

const OUTPUT_PATH = join(import.meta.dirname, "src/api/openapi.d.ts");
const HEADER = "// Generated from the server's OpenAPI document by `npm run generate`. Do not edit.\n\n";
const PRINT_DOCUMENT_SCRIPT = `
import json
from yibi.web.openapi import build_openapi_document
print(json.dumps(build_openapi_document()))
`;

/** Returns the OpenAPI document, using the Python of the repository's .venv if it exists and otherwise of PATH. */
function loadOpenApiDocument() {
  const venvBinDirectory = join(import.meta.dirname, "../.venv", process.platform === "win32" ? "Scripts" : "bin");
  const env = { ...process.env, PATH: venvBinDirectory + delimiter + process.env.PATH };
  return JSON.parse(execFileSync("python", ["-c", PRINT_DOCUMENT_SCRIPT], { env, encoding: "utf8" }));
}

const { values: options } = parseArgs({ options: { check: { type: "boolean" } } });
// Without `defaultNonNullable: false`, request fields that have a default would be required.
const typeNodes = await generateTypes(loadOpenApiDocument(), { defaultNonNullable: false });
const prettierOptions = { ...(await resolveConfig(OUTPUT_PATH)), filepath: OUTPUT_PATH };
const generatedSource = await format(HEADER + astToString(typeNodes), prettierOptions);

if (!options.check) {
  await writeFile(OUTPUT_PATH, generatedSource);
} else if (generatedSource !== (await readFile(OUTPUT_PATH, "utf8"))) {
  console.error(`${OUTPUT_PATH} does not match the server's OpenAPI document. Run \`npm run generate\` in extension/.`);
  process.exitCode = 1;
}
