import type { CulpritView, OpenWorkflows } from '../../view/workflows.ts';
import type { Paragraph } from './layout.ts';
import { styled, toned } from './paint.ts';

export function culpritLines(culprit: CulpritView | undefined): Paragraph[] {
  if (!culprit) return [];
  const { tone, failure, workflows, command } = culprit;
  return [
    [toned(tone, failure)],
    ...workflows.map(({ id, url }) => [url ?? id]),
    !!command && [styled('dim', command)],
  ];
}

export function workflowLines(workflows: OpenWorkflows | undefined): Paragraph[] {
  if (!workflows) return [];
  const { open, autoUpgrade, stuck, culprit } = workflows;
  return [
    [
      `${open} open`,
      autoUpgrade > 0 ? `, ${autoUpgrade} auto-upgrade` : '',
      stuck > 0 ? styled('red', `, ${stuck} stuck`) : '',
    ],
    ...culpritLines(culprit),
  ];
}
