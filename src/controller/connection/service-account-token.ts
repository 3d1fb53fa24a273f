import * as z from 'zod';
import { listed, printable } from '../../support/text.ts';
import { toTimestamp } from '../../support/time.ts';
import { apiKeyIn, invalid, parsed, type Stored } from './parse-credentials.ts';

// The controller's token for the API server can read every Secret, and whoever receives it can use it. These checks keep
// it from being sent to Temporal by mistake. They read the claims, and leave the signature to the server.

const claims = z.object({
  iss: z.string().optional(),
  sub: z.string().optional(),
  aud: z.union([z.string().transform((audience) => [audience]), z.array(z.string())]).default([]),
  exp: z.number().optional(),
});

/** An API server's audience is its issuer unless it is told otherwise, and those that are told mostly use this name. */
const API_SERVER = /^https:\/\/kubernetes\.default\.svc(\.|$)/;

export function howToProject(audience: string): string {
  return `Set the chart's serviceAccountToken.audience to ${audience}, or project such a token and name it in --service-account-token-path`;
}

/** The token, provided that it is for this audience and no other. */
export function tokenFor(audience: string, file: Stored, now: number): string {
  const token = apiKeyIn(file);
  const { iss, aud, exp = Infinity } = claimsOf(token) ?? {};
  if (!aud) throw invalid(`${file.place} is not a ServiceAccount token. ${howToProject(audience)}`);
  if (aud.length === 0 || aud.some((other) => other !== audience)) {
    const actual = aud.length > 0 ? `audience ${printable(listed(aud), 200)}` : 'no audience';
    throw invalid(
      `the token in ${file.place} is not sent, because it has ${actual} and must have ${audience} alone. ${howToProject(audience)}`,
    );
  }
  if (audience === iss || API_SERVER.test(audience))
    throw invalid(
      `the token in ${file.place} is not sent, because ${audience} is the API server's audience. Give Temporal one of its own, in serviceAccountToken.audience of both the ClusterConnection and the chart`,
    );
  if (exp * 1000 <= now)
    throw invalid(
      `the token in ${file.place} expired at ${toTimestamp(exp * 1000)}. Mount it as a projected volume with no subPath, which Kubernetes renews`,
    );
  return token;
}

export function isServiceAccountToken(text: string): boolean {
  return claimsOf(text)?.sub?.startsWith('system:serviceaccount:') ?? false;
}

function claimsOf(token: string): z.output<typeof claims> | undefined {
  const [, payload = '', signature] = token.split('.');
  if (!signature) return undefined;
  return parsed(() => claims.parse(JSON.parse(Buffer.from(payload, 'base64url').toString())));
}
