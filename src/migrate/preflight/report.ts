import { allowedEntry, nameOfType } from '../../api/allowed-resources.ts';
import { type Connection, clusterConnectionSpec, connectionSpec } from '../../api/connection.ts';
import { describeIssues } from '../../api/desired.ts';
import { type ResourceTemplate, resourceTemplateSpec } from '../../api/resource-template.ts';
import { TEMPLATE_WARNINGS } from '../../api/template-rules.ts';
import { type KubeObject, keyOf } from '../../kube/objects.ts';
import { checkEnvOwners } from './env-owners.ts';
import { checkFields } from './fields.ts';
import { change, type Finding, hazard, ok } from './finding.ts';
import { checkDefinition, checkWebhooks } from './installation.ts';
import type { Inventory } from './inventory.ts';
import { type Choices, checkWorker } from './worker.ts';

export interface Entry {
  kind: string;
  namespace?: string;
  name?: string;
  findings: Finding[];
}

/** What a takeover would do to each object. Pure. */
export function reportOn(inventory: Inventory, choices: Choices & { namespace?: string }, now: number): Entry[] {
  const each = <T extends KubeObject>(objects: T[], check: (object: T) => Finding[]): Entry[] =>
    objects.map((object) => {
      const { namespace, name } = object.metadata;
      return { kind: object.kind ?? '', namespace, name, findings: check(object) };
    });
  const orKept = (findings: Finding[]) => (findings.length > 0 ? findings : [ok('is kept as it is')]);
  const { workers, connections, refused } = inventory;
  return [
    ...refused.map(({ kind, message }) => ({
      kind,
      findings: [hazard(`cannot be checked: ${message}. Run this as someone who may read it`)],
    })),
    ...each(inventory.definitions, checkDefinition),
    ...each(inventory.webhooks, (configuration) => checkWebhooks(configuration, choices.namespace)),
    ...each(connections, (connection) => orKept([...checkFields(connection), ...checkConnection(connection)])),
    ...each(workers, (worker) =>
      orKept([...checkFields(worker), ...checkEnvOwners(worker), ...checkWorker(worker, inventory, choices, now)]),
    ),
    ...each(inventory.templates, (template) => orKept([...checkFields(template), ...checkTemplate(template, choices)])),
    ...each(inventory.oldConnections, (old) => checkOld(old, connections, 'Connection')),
    ...each(inventory.oldWorkers, (old) => [...checkOld(old, workers, 'WorkerDeployment'), ...checkEnvOwners(old)]),
  ].filter(({ findings }) => findings.length > 0);
}

function checkConnection({ metadata, spec }: Connection): Finding[] {
  const { error } = (metadata.namespace ? connectionSpec : clusterConnectionSpec).safeParse(spec);
  return error ? [hazard(`Shiftboss does not accept ${describeIssues(error.issues)}`)] : [];
}

function checkTemplate(template: ResourceTemplate, { allowedResources }: Choices): Finding[] {
  const { data: spec, error } = resourceTemplateSpec.safeParse(template.spec);
  if (!spec) return [hazard(`Shiftboss does not accept ${describeIssues(error.issues)}`)];
  if (allowedEntry(allowedResources, spec.template))
    return TEMPLATE_WARNINGS.filter((rule) => !rule.holds(spec.template)).map(({ message }) => change(message));
  const fix = 'Name it in --allowed-resources, for both this command and the controller';
  return [hazard(`${nameOfType(spec.template)} is not allowed, so new builds would get no copy. ${fix}`)];
}

function checkOld({ metadata }: KubeObject, successors: KubeObject[], kind: string): Finding[] {
  return successors.some((successor) => keyOf(successor.metadata) === keyOf(metadata))
    ? [change(`is succeeded by the ${kind} of its name, and can then be deleted`)]
    : [
        change(
          `has no effect until a ${kind} of its name is applied, which \`shiftboss convert\` writes. Pods keep running`,
        ),
      ];
}
