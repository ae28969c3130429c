import * as z from 'zod';
import {flag, number, policyRule, ref, subject, text, texts, time} from '../../core/schema.ts';

const counts = {
  /** The requests that the authorizer allowed, and so the sum of `outcomes`. */
  count: number,
  denied: number,
  /** The requests that never got the authorizer's answer, such as those that flow control turned away. */
  undecided: number,
  outcomes: z.object({done: number, dryRun: number, rejected: number, failed: number}),
  first: time,
  last: time,
};

export const doerItem = z.object({
  user: text,
  /** The real users who made some of these requests as `user`. */
  impersonatedBy: texts,
  ...counts,
  sources: texts,
  credentials: texts,
  verbs: texts,
  /** The indirect ways. It is empty for a direct request. */
  through: z.array(z.enum(['collection', 'namespace', 'subresource', 'eviction', 'scale', 'edit', 'account'])),
});

export const activityItem = z.object({
  verb: text,
  group: text.optional(),
  resource: text.optional(),
  url: text.optional(),
  namespace: text.optional(),
  /** Whom the subject impersonated for these. */
  as: text.optional(),
  ...counts,
  sensitive: flag,
  names: texts,
});

export const credentialItem = z.object({
  id: text.nullable(),
  /** Whose credential it is, where that user impersonated the subject. */
  impersonatedBy: text.optional(),
  ...counts,
  sources: texts,
});

export const useItem = z.object({
  subject,
  binding: ref,
  role: ref,
  rule: policyRule,
  state: z.enum(['used', 'unused', 'cannot-tell']),
  last: time.nullable(),
  why: text.optional(),
});

export const scopedRules = z.object({namespace: text.optional(), rules: z.array(policyRule)});

export type DoerItem = z.infer<typeof doerItem>;
export type ActivityItem = z.infer<typeof activityItem>;
export type CredentialItem = z.infer<typeof credentialItem>;
export type UseItem = z.infer<typeof useItem>;
