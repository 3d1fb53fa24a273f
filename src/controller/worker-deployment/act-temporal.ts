import type { TemporalStep } from '../../plan/core/actions.ts';
import type { Situation } from '../../plan/core/context.ts';
import { factKey } from '../../plan/core/facts.ts';
import { faultOf } from '../../temporal/errors.ts';
import type { Fault, VersionDetail } from '../../temporal/model.ts';
import { readGateInput } from './gate-input.ts';
import { gatewayOf } from './gateway.ts';
import { moveWorkflows } from './move-workflows.ts';
import type { Pass } from './observe.ts';

/** Housekeeping that fails is noted in memory for the planner, and resolves to its fault. Anything else rejects. */
export async function actOnTemporal(
  { ports, memory }: Pass,
  situation: Situation,
  step: TemporalStep,
): Promise<Fault | undefined> {
  const { temporal, temporalName: deploymentName, snapshot } = situation;
  if (!temporal || !snapshot.connection) throw new Error(`${step.kind} was planned without reading Temporal`);
  const gateway = gatewayOf(ports, memory);
  const { conflictToken } = temporal;
  const version = { deploymentName, buildID: 'buildID' in step ? step.buildID : '' };
  const faultIn = (call: Promise<void>) => call.then(() => undefined, faultOf);
  // Even a write that fails may have happened. Metadata alone is no part of a reading.
  if (step.kind !== 'setMetadata') memory.forgetReading();

  switch (step.kind) {
    case 'route': {
      const noteSuccess = memory.clock.beginRoute();
      await gateway.route({ ...step, deploymentName, conflictToken });
      noteSuccess();
      return undefined;
    }
    case 'claim':
      await gateway.claim(deploymentName, conflictToken);
      return undefined;
    case 'startGate': {
      const input = await readGateInput(ports.kube, snapshot.object.metadata.namespace, step.gate);
      await gateway.startPinned({
        ...step,
        version,
        workflowType: step.gate.workflowType,
        input,
      });
      return undefined;
    }
    case 'terminateGate':
      for (const key of memory.answers.keys()) if (key.startsWith('gateRuns ')) memory.answers.delete(key);
      return faultIn(gateway.terminate(step.run, 'its build is no longer on trial'));
    case 'moveWorkflows':
      memory.sweep = await moveWorkflows(gateway, deploymentName, step, memory.sweep, () => memory.clock.now());
      return undefined;
    case 'deleteTemporalDeployment':
      await gateway.deleteDeployment(deploymentName);
      return undefined;
    case 'setMetadata': {
      const fault = await faultIn(gateway.setMetadata(version, step.entries));
      if (fault) memory.metadataFailedAt = memory.clock.now();
      else noteMetadata(memory, step.buildID, step.entries);
      return fault;
    }
    case 'probeRegistration': {
      const fault = await faultIn(gateway.createVersion(version, temporal.exists));
      memory.probe = { buildID: step.buildID, at: memory.clock.now(), fault };
      return fault;
    }
    case 'deleteVersion':
      return noteDeletion(memory, step.buildID, await faultIn(gateway.deleteVersion(version, step.skipDrainage)));
  }
}

/** Brings what is known of a version up to date with our own write, which spares reading it again. */
function noteMetadata({ answers }: Pass['memory'], buildID: string, entries: Record<string, string>): void {
  const key = factKey('version', { buildID });
  const answer = answers.get(key);
  const detail = answer?.fact.value as VersionDetail | undefined;
  if (!answer || !detail) return void answers.delete(key);
  const value = { ...detail, metadata: { ...detail.metadata, ...entries } };
  answers.set(key, { ...answer, fact: { known: true, value } });
}

function noteDeletion(memory: Pass['memory'], buildID: string, fault: Fault | undefined): Fault | undefined {
  // An earlier refusal at the cap would now have a second build given up.
  if (!fault) memory.probe = undefined;
  const times = (memory.refusals.get(buildID)?.times ?? 0) + 1;
  if (fault && fault.kind !== 'busy') memory.refusals.set(buildID, { fault, times, at: memory.clock.now() });
  return fault;
}
