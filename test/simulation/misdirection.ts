import { ENV } from '../../src/api/names.ts';
import { injectedValue } from '../../src/render/pod-template.ts';
import { ADDRESSES, NEIGHBOUR } from './manifests.ts';

export const isWrongAddress = (address: string | undefined) =>
  address === ADDRESSES.other || address === NEIGHBOUR.hostPort;

/** Whether its pods were started while the Connection led to another server, and so serve none of the tenant's workflows. */
export const isMisdirected = ({ spec }: any) => isWrongAddress(injectedValue(spec.template, ENV.address));
