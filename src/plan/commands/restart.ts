import type { Command } from '../../api/command.ts';
import { listed } from '../../support/text.ts';
import type { Context } from '../core/context.ts';
import { podAccess } from '../core/pod-access.ts';
import { getsTraffic, type Version } from '../core/versions.ts';
import { oldestFirst } from '../retirement/records.ts';
import { obstacleToRestart } from '../workers/restart.ts';
import { type Reply, unknownBuild, whyUnreadable } from './reply.ts';

export function replyToRestart(context: Context, command: Command & { verb: 'restart' }): Reply {
  const { at, scope, refreshConnection } = command;
  const chosen = chosenBuilds(context, command);
  if (!Array.isArray(chosen)) return chosen;
  if (refreshConnection && !context.temporal) return { refused: whyUnreadable(context) };
  const fault = refreshConnection && podAccess(context).fault;
  if (fault) return { refused: fault.message };

  const obstacles = chosen.map((version) => obstacleToRestart(context, version, !!refreshConnection));
  const builds = chosen.filter((_, index) => !obstacles[index]).map(({ buildID }) => buildID);
  const leftOut = listed(
    obstacles.filter((obstacle) => obstacle !== undefined),
    3,
    '; ',
  );
  if (builds.length === 0) return { refused: leftOut || 'no build has a Deployment' };

  const replaced = context.restart ? `. The restart of build ${listed(context.restart.builds)} is given up` : '';
  context.restart = { at, builds, refreshConnection };
  context.storeBeforeActing();
  const how = `${scope === 'all' ? ', one build at a time' : ''}${refreshConnection ? ', with the Connection as it is now' : ''}`;
  return {
    message: `the pods of build ${listed(builds)} are being replaced${how}${leftOut && `. Left out: ${leftOut}`}${replaced}`,
  };
}

function chosenBuilds(context: Context, { buildID, scope }: Command & { verb: 'restart' }): Version[] | Reply {
  const { versions, current, wanted } = context;
  if (scope === 'all') {
    // If the restart breaks pods, it stops at a build that gets no new workflows.
    const stakes = (version: Version) => (version === wanted && version !== current ? 2 : Number(getsTraffic(version)));
    return oldestFirst(versions.filter(({ deployments }) => deployments.length > 0)).sort(
      (a, b) => stakes(a) - stakes(b),
    );
  }
  if (!scope && current?.buildID !== buildID)
    return { refused: `it was meant for build ${buildID}, but the current build is now ${current?.buildID ?? 'none'}` };
  const named = context.versionNamed(buildID);
  return named ? [named] : unknownBuild(buildID);
}
