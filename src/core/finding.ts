import type {Kind} from '../kube/kinds.ts';
import type {Binding, PolicyRule, Role, Subject} from '../kube/objects.ts';
import type {Ref} from '../kube/ref.ts';
import type {Work} from '../util/work.ts';
import type {Advice} from './command.ts';
import type {Step} from './plan.ts';
import type {KindsChecked, State} from './state.ts';

export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** 0 is the worst. */
export const severityRank = (severity: Severity): number => SEVERITIES.indexOf(severity);

/** Whether it is at or above the threshold, which may be `none`. */
export const reaches = (severity: Severity, threshold: string): boolean =>
  severityRank(severity) <= severityRank(threshold as Severity);

/**
 * What to do about a finding. Every write that gatehouse can describe is a step, which passes the guard and from which
 * the printed command is made. `commands` are for reads, and for gatehouse's own commands, which confirm by themselves.
 */
export type Fix = Advice & {steps?: readonly Step[]};

export const fixBy = (...steps: Step[]): Fix => ({text: '', steps});

export type Finding = {
  severity: Severity;
  object: Ref;
  message: string;
  /** For the overview's row, where the rule's phrase does not fit this finding. */
  phrase?: string;
  /** For the overview's row: who or what it is about. The default is the object's name. */
  name?: string;
  /** For a broken join: the id of its step. */
  joinStep?: string;
  evidence: string[];
  /** A bare string is advice without a command. */
  fix: string | Fix;
  /** Other objects with the same cause. */
  related?: Ref[];
  subjects?: Subject[];
  /** The finding is that its `subjects` have some access, so to accept it, an entry must name them. */
  isAboutAccess?: true;
  /** For a finding about a role: its rules, so that accepting it does not accept what is added later. */
  rules?: PolicyRule[];
  /** The product or distribution that ships it as it stands. */
  owner?: string;
};

/** Who can use a grant, the most pressing first. */
export const AUDIENCES = ['anyone', 'everyone', 'people', 'exposed account', 'controller'] as const;
export type Audience = (typeof AUDIENCES)[number];

/** The subjects and the scope of one grant, or of several that are shown as one. */
export type GrantWords = {who: string; isPlural: boolean; where: string};

/** What one binding gives. A large cluster has tens of thousands, so text and fix are made only for those shown. */
export type GrantFinding = {
  severity: Severity;
  binding: Binding;
  role: Role;
  subjects: Subject[];
  audience: Audience;
  shipped?: {owner: string; restsOn: string};
  /** Findings of one rule with the same cause are shown as one. */
  cause: string;
  describe(words: GrantWords): Pick<Finding, 'message' | 'evidence' | 'phrase'>;
  fix(): Fix;
};

type RuleSpec<K extends Kind> = {
  /** Stable: accepted-findings files and SARIF refer to it. */
  id: string;
  title: string;
  /** The overview's row: at most 36 characters, with no name in them. */
  phrase: string;
  /** Where its high and critical findings stand among others of that severity, if not with the standing weaknesses. */
  urgency?: 'outage or attack' | 'exposed account';
  /** Its number in the CIS Kubernetes Benchmark, version `CIS_VERSION`. */
  cis?: string;
  needs: readonly K[];
  wants?: readonly K[];
  /** It argues from what is not there, so with a gap it does not run at all. */
  fromAbsence?: true;
  /** A reason other than a gap for which it cannot run. */
  cannotRun?: (state: State<NoInfer<K>>) => string | undefined;
  run: (state: State<NoInfer<K>>, now: number) => Finding[] | Work<(Finding | GrantFinding)[]>;
};

export type Rule = RuleSpec<Kind> & KindsChecked;

export const rule = <K extends Kind>(spec: RuleSpec<K>): Rule => spec as unknown as Rule;

export const CIS_VERSION = '2.0';

/** One finding for all the objects that share a cause, or none if there are none. */
export const oneCause = ([object, ...related]: Ref[], finding: Omit<Finding, 'object'>): Finding[] =>
  object ? [{...finding, object, related}] : [];
