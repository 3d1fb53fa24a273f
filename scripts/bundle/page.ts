import type { BuildOptions } from 'esbuild';

/** How esbuild bundles the dashboard's page. */
export const PAGE_BUNDLE = {
  entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((name) => `src/dashboard/page/${name}`),
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  format: 'esm',
  target: 'es2022',
  minify: true,
} satisfies BuildOptions;
