import type { Row } from '../../../view/row.ts';
import { workerPath } from '../api.ts';
import { BuildName, Sentence } from '../parts.tsx';
import { PageLink } from '../router.tsx';
import { NOT_SEEN, Standing } from '../standing.tsx';
import { TrafficBar } from '../traffic.tsx';
import { groupOf } from './filters.ts';

export function FleetRow({ row }: { row: Row }) {
  const { namespace, name, current, target, ramp, pods, oldBuilds, needs, message = NOT_SEEN } = row;
  const incoming = target?.buildID === current?.buildID ? undefined : target;
  return (
    <li class="row">
      <div class="who">
        <PageLink to={workerPath(namespace, name)}>{name}</PageLink>
        <span class="faint">{namespace}</span>
      </div>
      <Standing row={row} />
      <div class="routing">
        <div class="ends">
          {incoming && (
            <span>
              <BuildName build={incoming} /> {ramp !== undefined && <strong>{ramp}%</strong>}
            </span>
          )}
          <span>{current ? <BuildName build={current} /> : <span class="faint">no current build</span>}</span>
        </div>
        <TrafficBar traffic={row.traffic} />
      </div>
      <div class="figures faint">
        {pods && <span>{pods} pods</span>}
        {oldBuilds > 0 && <span>{oldBuilds} old</span>}
      </div>
      {groupOf(row) !== 'running' && (
        <p class="why">
          <Sentence text={needs?.message || message} />
        </p>
      )}
    </li>
  );
}
