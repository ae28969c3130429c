// What is kept of an audit log. Events never enter State one by one: a reader sums them up into these shapes.
import {type AccessRequest, type ResourceRequest, typeText} from './access.ts';
import type {Binding, PolicyRule} from './objects.ts';
import type {Named} from './ref.ts';

export type LoggedUser = {user: string; groups: string[]};

/** How the requests that the authorizer allowed have ended. `rejected` is by admission. */
export type Outcomes = {done: number; dryRun: number; rejected: number; failed: number};

/** `denied` is by the authorizer. An `undecided` request got no answer from it, as when flow control turned it away. */
export type RequestOutcome = keyof Outcomes | 'denied' | 'undecided';

/** The allow-list for events. No body, query string or message gets past it, since each can hold a Secret's values. */
export type LoggedRequest = LoggedUser & {
  /** Tells requests apart, and is the same in each of a request's stages. */
  id: string;
  time: number;
  impersonatedBy?: LoggedUser;
  /** The rights that the real user needed to impersonate. */
  impersonation?: AccessRequest[];
  /** A right other than the request's own, for lack of which it was refused. */
  missingRight?: AccessRequest;
  credential?: string;
  source?: string;
  request: AccessRequest;
  outcome: RequestOutcome;
  code: number;
  /** It is logged when it starts, and again when it ends. */
  long: boolean;
  /** GKE's entry for the end of such a request, which has the time of the end. */
  lateEnd?: true;
  /** A watch that goes on from a list, or a streaming list, which falls back to a plain one. */
  needsList?: true;
  /** Its user agent is Helm's. */
  byHelm?: true;
  /** Its user agent is kubectl's. */
  byKubectl?: true;
  /** It is a write of `kubectl apply`, without --server-side. */
  byApply?: true;
  /** The authorizer's reason, where a cloud allowed the request and RBAC did not. */
  cloudReason?: string;
  made?: Made;
};

/** What a write's bodies say, where they were logged. */
export type Made = {
  /** The object's, which tells it from others that had its name. */
  uid?: string;
  csr?: {request?: string; certificate?: string; signer?: string; denied?: true};
  binding?: Pick<Binding, 'roleRef' | 'subjects'>;
  role?: {rules: PolicyRule[]; aggregates: boolean};
  secret?: {type: string; account?: string; generateName?: string};
  /** The id of the token that was minted. */
  issued?: string;
};

export type Period = {first: number; last: number};

/** `count` is the requests that the authorizer allowed, and so the sum of the outcomes. */
export type Counts = Period & Outcomes & {count: number; denied: number; undecided: number};

export type Tally = Counts & {
  /** Without a name. */
  request: AccessRequest;
  /** The second in which a request for each name was last allowed, with '' for a request that had none. */
  names: Map<string, number>;
  /** It had more names than are kept. That never happens to a subject that the filter names. */
  moreNames?: true;
  /** An update or a patch created the object, which takes `create` too. */
  created?: true;
  /** The client of one of these watches makes a `list` when it starts again. */
  needsList?: true;
  /** Helm made some of these. */
  byHelm?: true;
  /** kubectl made some of these. */
  byKubectl?: true;
  /** `kubectl apply` made some of these, without --server-side. */
  byApply?: true;
  /** The reason for one of the requests that a cloud allowed. */
  cloudReason?: string;
  /** Empty for a ServiceAccount, unless the filter narrows the log or names it. */
  sources: string[];
  /** Empty unless the filter has `about`. */
  credentials: string[];
};

/** Requests in each stretch of `width` milliseconds since the epoch. */
export type Histogram = {width: number; counts: Map<number, number>};

export type CredentialUse = Counts & {sources: string[]};

export type Actor = LoggedUser & {
  impersonatedBy?: string;
  tallies: Map<string, Tally>;
  /**
   * By id, with '' for requests that showed none. A ServiceAccount's short-lived tokens are here only if the filter
   * names the account or the credential.
   */
  credentials: Map<string, CredentialUse>;
  /** Only for a subject that the filter names. */
  histogram?: Histogram;
};

export type LoggedWrite = Period &
  Made &
  Pick<LoggedRequest, 'user' | 'credential' | 'source' | 'request'> & {realUser?: string; isNew: boolean};

/** Without a `name`, it read every Secret of the namespace, or without that, of the cluster. */
export type SecretRead = Period &
  Pick<LoggedWrite, 'user' | 'realUser' | 'credential' | 'source'> & {namespace?: string; name?: string};

export type Platform = 'EKS' | 'GKE' | 'AKS';

/** Ways in which a file holds less than the log that it was taken from. */
export type FileLoss = 'cut short' | 'rotated' | 'one page' | 'other format';

export type Overflow = 'kinds of request' | 'writes' | 'requests' | 'duplicates';

export const MOST_WORKLOAD_WRITES_OF_A_USER = 20_000;
export const MOST_LISTED_REQUESTS = 50_000;

export type LogSummary = Named & {
  actors: Map<string, Actor>;
  /** Each creation and deletion is a write of its own. One credential's changes to one object are kept as one. */
  writes: Map<string, LoggedWrite>;
  /** Users some of whose writes of workloads are not in `writes`: Kubernetes' own controllers, and the very busy. */
  writesLeftOutOf: Set<string>;
  secretReads: SecretRead[];
  /** In time order, where they were asked for. */
  requests: LoggedRequest[];
  /** The verbs that anyone's events show, by `loggedAs`. They are the evidence of what the audit policy logs. */
  loggedVerbs: Map<string, Set<string>>;
  period?: Period;
  /** The time of the earliest event that was read, in the period or not. */
  start: number;
  events: number;
  skipped: number;
  /** Where the first line that could not be read is. */
  firstSkipped?: string;
  platforms: Set<Platform>;
  /** The clusters that an export's envelopes name. */
  clusters: Set<string>;
  /** Whether any get or list is logged. Undefined when only some lines were parsed. */
  hasReads?: boolean;
  /** Whether the log has any request by a ServiceAccount, and any by a kubelet or the control plane. */
  hasAccounts?: boolean;
  hasComponents?: boolean;
  /** The first file that has each loss. */
  losses: Map<FileLoss, string>;
  /** Parts that outgrew their limits. */
  overflowed: Set<Overflow>;
};

/**
 * `group` is undefined for a type that is not known, which then matches in any group. The verb `impersonate` also
 * matches its constrained forms, and every key of `userextras`.
 */
export type LogTarget =
  | {path: string; verb?: string}
  | {resource: string; verb?: string; group?: string; subresource?: string; name?: string};

export type LogWindow = {since?: number; until?: number};

/** Which requests to sum up. It is plain data, since other threads apply it. */
export type LogFilter = LogWindow & {
  /** Requests for any of these. A target's `verb` may be left out, for every verb. */
  about?: LogTarget[];
  /** A user's name, a group's, or the last part of an account's. */
  name?: string;
  credential?: string;
  /** Parses the lines that the filter leaves out too, so that `loggedVerbs` and `hasReads` are whole. */
  parseAll?: boolean;
  /** The question only asks when rules were last used, so a request that is logged twice may count twice. */
  lastUseOnly?: boolean;
  /** A request for any other name is kept as one that had none. */
  onlyNames?: ReadonlySet<string>;
  /** The updates and patches that created their object get a tally of their own, which alone is `created`. */
  creationsApart?: boolean;
  listRequests?: boolean;
  /** Fills `writes` and `secretReads`. */
  keepWrites?: boolean;
  /** Puts dry runs in `writes` too, since they take the same rights. */
  keepDryRuns?: boolean;
  /** A user's name, or the last part of an account's. Nothing about it is left out. */
  keepWritesOf?: string;
};

export const wasAllowed = (outcome: RequestOutcome): outcome is keyof Outcomes =>
  outcome !== 'denied' && outcome !== 'undecided';

/** A constrained impersonation has a verb such as `impersonate:user-info`. */
export const isImpersonation = (verb: string): boolean => verb === 'impersonate' || verb.startsWith('impersonate:');

/** A request's type, or the first part of its URL. */
export function loggedAs(request: {path: string} | Omit<ResourceRequest, 'verb'>): string {
  return request.path === undefined ? typeText(request) : `/${request.path.split('/')[1]}`;
}
