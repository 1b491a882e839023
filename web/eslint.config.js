import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

// It is run from the folder above, so as to reach `templates`.
export default defineConfig(
  { ignores: ["web/dist", "web/checker"] },
  js.configs.recommended,
  typescript.configs.strict,
  // `tsc` knows the globals.
  { rules: { "no-undef": "off" } },
);
