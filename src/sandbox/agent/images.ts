/** No image is ever pulled. Only one from a registry under the reserved `.invalid` domain pretends to fail. */
export function pullFailure(image = ''): string | undefined {
  const host = /^([^/:]+\.invalid)(:\d+)?\//.exec(image)?.[1];
  return host && `failed to pull image "${image}": dial tcp: lookup ${host}: no such host`;
}
