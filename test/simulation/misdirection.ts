import { ENV } from '../../src/api/names.ts';
import { injectedValue } from '../../src/render/pod-template.ts';
import { ADDRESSES, NEIGHBOUR, TENANT } from './manifests.ts';
import type { World } from './world.ts';

export const isWrongAddress = (address: string | undefined) =>
  address === ADDRESSES.other || address === NEIGHBOUR.hostPort;

/** Whether its pods were started while the Connection led to another server, and so serve none of the tenant's workflows. */
export const isMisdirected = ({ spec }: any) => isWrongAddress(injectedValue(spec.template, ENV.address));

/** Whether the Connection leads to another server, which answers. */
export const leadsElsewhere = ({ api }: World) => api.list('Connection', TENANT)[0]?.spec.hostPort === ADDRESSES.other;
