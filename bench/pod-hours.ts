// What sleeping saves in a simulated week, by how often a build's workflows wake.
import { weekOfDraining } from '../test/support/simulated-pods.ts';

for (const workflows of [10, 50, 200, 1000]) {
  const results = [5, 1].map((minutes) => {
    const { podHours, fixedPodHours, saved } = weekOfDraining(workflows, minutes * 60_000);
    return `window ${minutes}m: ${Math.round(podHours)} of ${Math.round(fixedPodHours)} pod-hours, ${Math.round(saved * 100)}% fewer`;
  });
  console.log(`${workflows} workflows a build. ${results.join('; ')}`);
}
