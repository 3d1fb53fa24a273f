import { loadSimulation } from './bundle.ts';

// One core's share of `run.ts`: asks for a batch of seeds, and answers with what it found.

const { search } = await loadSimulation();
process.on('message', ({ firstSeed, count }: { firstSeed: number; count: number }) => {
  void search(firstSeed, count, { mostFailures: Infinity }).then((found) => {
    const { user, system } = process.cpuUsage();
    process.send!({ found, cpuMs: (user + system) / 1000 });
  });
});
process.send!('ready');
