import type { NamedBuild, Row } from '../../../view/row.ts';
import { workerPath } from '../api.ts';
import { BuildName, Sentence } from '../parts.tsx';
import { PageLink } from '../router.tsx';
import { Standing } from '../standing.tsx';
import { TrafficBar } from '../traffic.tsx';
import { groupOf } from './filters.ts';

export function FleetRow({ row }: { row: Row }) {
  const { namespace, name, phase, current, target, traffic, pods, oldBuilds, needs, message, cause } = row;
  const incoming = target?.buildID === current?.buildID || phase === 'Deleting' ? undefined : target;
  const withShare = (build: NamedBuild) => {
    const percentage = traffic.find(({ buildID }) => buildID === build.buildID)?.percentage;
    const shown = percentage ?? (build === incoming ? 0 : undefined);
    return (
      <span>
        <BuildName build={build} /> {incoming && shown !== undefined && <strong>{shown}%</strong>}
      </span>
    );
  };
  return (
    <li class="row">
      <div class="who">
        <PageLink to={workerPath(namespace, name)}>{name}</PageLink>
        <span class="faint">{namespace}</span>
      </div>
      <Standing row={row} />
      <div class="routing">
        <div class="ends">
          {incoming && withShare(incoming)}
          {current ? withShare(current) : <span class="faint">no current build</span>}
        </div>
        <TrafficBar traffic={traffic} />
      </div>
      <div class="figures faint">
        {pods && <span>{pods} pods</span>}
        {oldBuilds > 0 && <span>{oldBuilds} old</span>}
      </div>
      {groupOf(row) !== 'running' && (
        <p class="why">
          <Sentence text={needs?.message && needs.message !== message ? needs.message : cause.sentence} />
        </p>
      )}
    </li>
  );
}
