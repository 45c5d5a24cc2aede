// Bundles both pages into dist/.
import { build } from "esbuild";

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: {
    "assistant-ui": "assistant-ui/main.tsx",
    copilotkit: "copilotkit/main.tsx",
    style: "style.css",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  jsx: "automatic",
  define: { "process.env.NODE_ENV": '"production"' },
  loader: { ".woff2": "file", ".woff": "empty", ".ttf": "empty" },
});
