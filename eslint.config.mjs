import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { ignores: ["**/static/*"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["**/static/*.js"], languageOptions: { globals: globals.browser } },
];
