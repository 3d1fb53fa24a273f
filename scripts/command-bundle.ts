import type { BuildOptions } from 'esbuild';

/** How esbuild bundles the command. The package, the plugin and the image are all built with these options. */
export const COMMAND_BUNDLE = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // Each command loads only its own chunks.
  splitting: true,
  chunkNames: 'chunks/[name]-[hash]',
  // Names stay, for stack traces. `keepNames` would restore them with a call for each closure, which costs idle CPU.
  minifyWhitespace: true,
  minifySyntax: true,
  // CommonJS dependencies call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
} satisfies BuildOptions;
