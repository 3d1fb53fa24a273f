import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allowedEntry, nameOfKind, parseAllowedResources } from '../../../src/api/allowed-resources.ts';

test('reads kinds with their group, well-known kinds without, and plurals', () => {
  expect(parseAllowedResources(' networkpolicy, Service,Ingress.networking.k8s.io,Mouse.example.com=mice,')).toEqual([
    { group: 'networking.k8s.io', kind: 'NetworkPolicy', plural: 'networkpolicies' },
    { group: '', kind: 'Service', plural: 'services' },
    { group: 'networking.k8s.io', kind: 'Ingress', plural: 'ingresses' },
    { group: 'example.com', kind: 'Mouse', plural: 'mice' },
  ]);
  expect(parseAllowedResources('')).toEqual([]);
});

test.each(['Gadget', 'gadget.example.com', "Gadget.example.com'", 'Gadget.'])('refuses %s', (text) => {
  expect(() => parseAllowedResources(text)).toThrow('as Kind.group');
});

test('matches by group and kind, in any version', () => {
  const allowed = parseAllowedResources('HorizontalPodAutoscaler,Service');
  const allows = (apiVersion: string, kind: string) => allowedEntry(allowed, { apiVersion, kind }) !== undefined;
  expect([allows('autoscaling/v1', 'HorizontalPodAutoscaler'), allows('v1', 'Service')]).toEqual([true, true]);
  expect([allows('serving.knative.dev/v1', 'Service'), allows('v1', 'Secret')]).toEqual([false, false]);
});

test('a list is read back as it was written, once for each kind', () => {
  const entry = fc.record({
    group: fc.stringMatching(/^([a-z]{1,3}\.[a-z0-9]{1,3})?$/),
    kind: fc.stringMatching(/^[A-Z][A-Za-z0-9]{0,8}$/),
    plural: fc.stringMatching(/^[a-z][-a-z0-9]{0,8}$/),
  });
  const property = fc.property(
    fc.uniqueArray(entry, { selector: nameOfKind }),
    fc.constantFrom(',', ' , ', ',,'),
    (entries, comma) => {
      const written = entries.map((resource) => `${nameOfKind(resource)}=${resource.plural}`);
      expect(parseAllowedResources([...written, ...written].join(comma))).toEqual(entries);
    },
  );
  fc.assert(property, { seed: 1 });
});
