import { expect, test } from 'vitest';
import { renderChart } from '../support/chart.ts';

async function annotationsWith(runbookURL: string | null): Promise<any[]> {
  const rendered = await renderChart({ prometheus: { rules: { enabled: true, runbookURL } } });
  const { spec } = rendered.find(({ kind }) => kind === 'PrometheusRule');
  return spec.groups.flatMap(({ rules }: any) => rules.map(({ annotations }: any) => annotations));
}

test("an alert has a runbook_url only once the runbook's address is known", async () => {
  const plain = await annotationsWith('');
  expect(plain.map(Object.keys)).toEqual(Array(9).fill(['runbook', 'summary']));
  expect(await annotationsWith(null)).toEqual(plain);

  const url = 'https://git.example.com/shiftboss/runbook.md';
  expect(await annotationsWith(url)).toEqual(
    plain.map((it) => ({ ...it, runbook_url: it.runbook.replace('docs/guides/runbook.md', url) })),
  );
});

test.each(['docs/guides/runbook.md', 'https://example.com/runbook#top'])(
  '%s is refused as that address',
  async (url) => {
    await expect(annotationsWith(url)).rejects.toThrow('runbookURL');
  },
);
