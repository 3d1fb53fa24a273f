import type { UserEntry } from './kubeconfig.ts';

/** kubectl's `--as`, `--as-group` and `--as-uid`. Each replaces its own field of the kubeconfig's user. */
export interface Impersonation {
  as?: string;
  asGroup?: string[];
  asUid?: string;
}

export function impersonationHeaders(user: UserEntry, flags: Impersonation): Record<string, string[]> {
  const name = flags.as ?? user.as;
  const uid = flags.asUid ?? user['as-uid'];
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const wanted: [header: string, values: string[] | null | undefined][] = [
    ['Impersonate-User', name ? [name] : []],
    ['Impersonate-Uid', uid ? [uid] : []],
    ['Impersonate-Group', flags.asGroup ?? user['as-groups']],
    ...extras.map(([key, values]): [string, string[] | null] => [`Impersonate-Extra-${asHeaderName(key)}`, values]),
  ];
  const headers = wanted.flatMap(([header, values]) =>
    values?.length ? [[header, values.map(asHeaderValue)] as const] : [],
  );
  if (headers.length > 0 && !name)
    throw new Error(
      'impersonating a group, a UID or extra fields needs a user: pass --as, or set `as` in the kubeconfig',
    );
  return Object.fromEntries(headers);
}

/** The API server decodes percent escapes in the name of an extra field. */
function asHeaderName(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
}

/** Node sends one byte for each character of a header, and the API server reads the bytes as UTF-8. */
function asHeaderValue(text: string): string {
  return Buffer.from(text).toString('latin1');
}
