// Writes the linter's import rules from layers.ts. Every pattern starts with `**`, so it holds at any depth.
import { emit } from './emit.ts';
import { LAYERS, type Layer, PLANNER_PARTS } from './layers.ts';

const FOLDERS = [...Object.keys(LAYERS), 'cli'];

const PURITY = {
  'no-restricted-properties': [
    'error',
    { object: 'Date', property: 'now', message: 'Take the time from the snapshot.' },
    { object: 'Math', property: 'random', message: 'Pure code has no randomness.' },
  ],
  'no-restricted-globals': ['error', 'process', 'setTimeout', 'setInterval', 'fetch'],
};

function rulesFor(folder: string, { mayImport, without = [], pure }: Layer, alsoBanned: string[] = []) {
  const banned = FOLDERS.filter((other) => other !== folder && !mayImport.includes(other));
  const exceptions = mayImport.filter((path) => path.endsWith('.ts'));
  const group = [
    ...banned.map((other) => `**/${other}/**`),
    ...exceptions.map((path) => `!**/${path}`),
    ...alsoBanned,
    ...without,
  ];
  const patterns = [{ group, message: 'scripts/layers.ts says what this folder may import.' }];
  return { 'no-restricted-imports': ['error', { patterns }], ...(pure && PURITY) };
}

const ofLayers = Object.entries(LAYERS).map(([folder, layer]) => ({
  files: [`src/${folder}/**`],
  rules: rulesFor(folder, layer),
}));

// A later override replaces an earlier one's rule, so each part repeats the planner's.
const ofPlannerParts = PLANNER_PARTS.map((part, index) => {
  const higher = [...PLANNER_PARTS.slice(index + 1), 'templates', 'deprecated'].map((other) => `**/${other}/**`);
  return { files: [`src/plan/${part}/**`], rules: rulesFor('plan', LAYERS.plan, [...higher, '**/plan.ts']) };
});

await emit('.oxlintrc.generated.json', `${JSON.stringify({ overrides: [...ofLayers, ...ofPlannerParts] })}\n`);
