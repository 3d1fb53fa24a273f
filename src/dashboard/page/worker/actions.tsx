import { createContext } from 'preact';
import { useContext, useId } from 'preact/hooks';
import type { AllowedOffer } from '../../protocol.ts';
import { Icon } from '../parts.tsx';

export interface Steering {
  offers: AllowedOffer[];
  choose: (offer: AllowedOffer) => void;
  /** Why none can be sent just now. */
  obstacle?: string;
}

export const SteeringContext = createContext<Steering>({ offers: [], choose() {} });

/** The buttons of one build, or with no build ID those of the rollout. One that is disabled can still be reached, to hear why. */
export function Actions({ buildID }: { buildID?: string }) {
  const { offers, choose, obstacle } = useContext(SteeringContext);
  const id = useId();
  const own = offers.filter((offer) => offer.buildID === buildID);
  if (own.length === 0) return null;
  const reasons = [...new Set(own.flatMap(({ denied }) => denied ?? obstacle ?? []))];
  return (
    <div class="actions">
      {own.map((offer) => {
        const reason = offer.denied ?? obstacle;
        return (
          <button
            key={offer.label}
            type="button"
            class={offer.weight}
            aria-disabled={!!reason}
            aria-describedby={reason && id}
            title={reason}
            onClick={() => !reason && choose(offer)}
          >
            {offer.label}
            {buildID && <span class="hidden"> of build {buildID}</span>}
          </button>
        );
      })}
      {reasons.length > 0 && (
        <p id={id} class={buildID ? 'hidden' : 'denied faint'}>
          <Icon shape="lock" /> {reasons.join(' ')}
        </p>
      )}
    </div>
  );
}
