import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const lineLength = { ignores: ["**/*.gen.ts"], rules: { "max-len": ["error", { code: 140 }] } };

export default defineConfig({ ignores: ["**/out/"] }, js.configs.recommended, lineLength, {
  files: ["**/*.ts", "**/*.tsx"],
  extends: [ts.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "@typescript-eslint/explicit-module-boundary-types": "error",
    "@typescript-eslint/no-floating-promises": [
      "error",
      { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: ["test", "describe"] }] },
    ],
    "no-restricted-syntax": [
      "error",
      {
        selector: "Identifier[name=/^(inner|outer)HTML$/], JSXIdentifier[name='dangerouslySetInnerHTML']",
        message: "Text from models and commands must stay text: build elements instead.",
      },
    ],
  },
});
