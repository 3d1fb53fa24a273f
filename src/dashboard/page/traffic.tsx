import type { Share } from '../../view/traffic.ts';

export const nameOfShare = ({ buildID }: Share) => buildID ?? 'unversioned workers';

/** The ramp is striped, so that it differs by more than its colour. */
export function TrafficBar({ traffic }: { traffic: Share[] }) {
  const words = traffic.map((share) => `${share.percentage}% to ${nameOfShare(share)}`).join(', ');
  return (
    <div class="traffic" role="img" aria-label={`New workflows: ${words || 'no share is known'}`}>
      {traffic.map(({ percentage, isRamp }) => (
        <span class={isRamp ? 'ramp' : 'rest'} style={{ width: `${percentage}%` }} />
      ))}
    </div>
  );
}
