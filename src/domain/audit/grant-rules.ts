// Rules about what a binding gives, other than to everyone. Kubernetes' own grants are left out.
import {derive} from '../../core/derive.ts';
import {type Finding, type GrantFinding, type GrantWords, type Rule, rule} from '../../core/finding.ts';
import {only, type State} from '../../core/state.ts';
import type {PolicyRule, Role, Subject} from '../../kube/objects.ts';
import {refText} from '../../kube/ref.ts';
import {count, some} from '../../text/words.ts';
import {append, unique, when} from '../../util/collections.ts';
import {each} from '../../util/work.ts';
import {ruleFor} from '../rbac/atoms.ts';
import {abilityIn, allowsEverything, DANGERS, type Danger, ruleHolds, severityOf} from '../rbac/dangers.ts';
import {textOfRule} from '../rbac/matcher.ts';
import {perRules} from '../rbac/shared-rules.ts';
import {SubjectMap} from '../rbac/subject-map.ts';
import {canonical, MASTERS, user} from '../rbac/subjects.ts';
import {GRANT_SOURCES, type GrantJudgement, grantFinding, judgeEach} from './grant-finding.ts';
import {type AuditedGrant, auditedGrants, GRANTEE_KINDS, GRANTEE_WANTS, type Grantee} from './holders.ts';

const grantsByDanger = derive(GRANTEE_KINDS, function* (state) {
  const byDanger = new Map<Danger, AuditedGrant[]>();
  function add(grant: AuditedGrant): void {
    for (const danger of grant.dangers) append(byDanger, danger, grant);
  }
  yield* each((yield* auditedGrants.work(state)).values(), add, 2000);
  return byDanger;
});

/** What a subject holds in every namespace is not reported again for single namespaces. */
const clusterWideDangers = derive(GRANTEE_KINDS, function* (state) {
  const bySubject = new SubjectMap<Set<Danger>>();
  for (const {binding, dangers} of (yield* auditedGrants.work(state)).values()) {
    if (binding.namespace || dangers.length === 0) continue;
    for (const subject of binding.subjects) {
      const known = bySubject.get(subject) ?? bySubject.add(subject, new Set());
      for (const danger of dangers) known.add(danger);
    }
  }
  return bySubject;
});

/** A product's identity is a finding only for the rights that were added to it. */
function granteesFor({grantees}: AuditedGrant, danger: Danger): Grantee[] {
  const counts = ({recognition}: Grantee): boolean => recognition.is !== 'widened' || recognition.by.includes(danger);
  return grantees.every(counts) ? grantees : grantees.filter(counts);
}

const ruleEvidence = (role: Role, rules: PolicyRule[]): string[] =>
  unique(rules.slice(0, 3).map(rule => `${refText(role)}: ${textOfRule(rule)}`));

const holds = ({who, isPlural}: GrantWords): string => `${who} ${isPlural ? 'hold' : 'holds'}`;

function dangerMessage(danger: Danger, {binding, role}: AuditedGrant, {who, isPlural, where}: GrantWords): string {
  if (binding.namespace) return `${who} may ${abilityIn(danger, binding.namespace)} ${where}, as ${role.name}`;
  if (danger.isEverything) return `${who} ${isPlural ? 'are' : 'is'} cluster-admin`;
  return `${who} may ${danger.ability} ${where}`;
}

function dangerJudgement(danger: Danger): GrantJudgement {
  const inNamespace = perRules(rules => rules.filter(rule => ruleHolds(rule, danger, true)));
  const clusterWide = perRules(rules => rules.filter(rule => ruleHolds(rule, danger, false)));
  return {
    inItself: ({binding}) => severityOf(danger, binding.namespace),
    isSurplus: (right, {binding}) => ruleHolds(ruleFor(right), danger, binding.namespace !== undefined),
    describe(words, grant) {
      const dangerous = (grant.binding.namespace ? inNamespace : clusterWide)(grant.role);
      return {
        phrase: grant.binding.namespace && danger.phraseInNamespace,
        message: dangerMessage(danger, grant, words),
        evidence: [...ruleEvidence(grant.role, dangerous), `if it is needed, ${danger.fix}`],
      };
    },
  };
}

const dangerRule = (danger: Danger): Rule =>
  rule({
    ...GRANT_SOURCES,
    id: danger.id,
    title: `A subject may ${danger.ability}`,
    phrase: danger.phrase,
    cis: danger.cis,
    *run(state) {
      const clusterWide = yield* clusterWideDangers.work(state);
      const byDanger = yield* grantsByDanger.work(state);
      const judgement = dangerJudgement(danger);
      return yield* judgeEach(byDanger.get(danger) ?? [], grant => {
        if (allowsEverything(grant.dangers) && !danger.isEverything) return undefined;
        const grantees = granteesFor(grant, danger);
        const addsNothing = ({subject}: Grantee) => grant.binding.namespace && clusterWide.get(subject)?.has(danger);
        return grantees.every(addsNothing) ? undefined : grantFinding(grant, grantees, judgement);
      });
    },
  });

const wildcardRules = perRules(rules =>
  rules.filter(({verbs, apiGroups, resources}) => [verbs, apiGroups, resources].some(values => values?.includes('*'))),
);

const spansCoreGroup = ({apiGroups = [], resources = []}: PolicyRule): boolean =>
  resources.includes('*') && apiGroups.some(group => group === '*' || group === '');

function wildcardFinding(grant: AuditedGrant): GrantFinding | undefined {
  const {binding, role, dangers} = grant;
  // An aggregated role's wildcards are those of whoever added to it, and not of whoever binds it.
  const rules = role.aggregates ? [] : wildcardRules(role);
  if (rules.length === 0 || allowsEverything(dangers)) return undefined;
  if (grant.grantees[0]?.recognition.is === 'widened') return undefined;
  return grantFinding(grant, grant.grantees, {
    inItself: () => (!binding.namespace && rules.some(spansCoreGroup) ? 'medium' : 'low'),
    describe: words => ({
      message: `${holds(words)} wildcard rules ${words.where}`,
      evidence: [...ruleEvidence(role, rules), 'if it is needed, list the verbs and resources'],
    }),
  });
}

const wildcards = rule({
  ...GRANT_SOURCES,
  id: 'wildcards',
  title: 'A bound role uses a wildcard, which also covers what is added later',
  phrase: 'Has a role with wildcards',
  cis: '5.1.3',
  *run(state) {
    return yield* judgeEach(yield* auditedGrants.work(state), wildcardFinding);
  },
});

function granteesNamed(grant: AuditedGrant, kind: Subject['kind'], name: string): Grantee[] {
  return grant.grantees.filter(({subject}) => canonical(subject).kind === kind && canonical(subject).name === name);
}

function defaultAccountFinding(grant: AuditedGrant): GrantFinding | undefined {
  const defaults = granteesNamed(grant, 'ServiceAccount', 'default');
  if (defaults.length === 0 || grant.role.rules.length === 0) return undefined;
  return grantFinding(grant, defaults, {
    inItself: () => 'medium',
    cause: () => grant.role.name,
    firstStep: 'First give each workload that needs these rights an account of its own',
    describe: words => ({
      message: `${holds(words)} ${grant.role.name}, and so does every pod that names no account`,
      evidence: [],
    }),
  });
}

const defaultAccounts = rule({
  ...GRANT_SOURCES,
  id: 'default-account-rights',
  title: "A namespace's default account has rights, and so has every pod that names no other",
  phrase: 'Default account has rights',
  cis: '5.1.5',
  *run(state) {
    return yield* judgeEach(yield* auditedGrants.work(state), defaultAccountFinding);
  },
});

const INSTEAD_OF_MASTERS = 'Use a group that is bound to cluster-admin, since a binding can be taken away';

function mastersBindingFinding(grant: AuditedGrant): GrantFinding | undefined {
  const named = granteesNamed(grant, 'Group', MASTERS);
  if (named.length === 0) return undefined;
  return grantFinding(grant, named, {
    inItself: () => 'low',
    describe: () => ({
      message: `a binding names ${MASTERS}, which needs none, so that group may be in daily use`,
      evidence: [INSTEAD_OF_MASTERS],
    }),
  });
}

function mastersMemberFindings(state: State<'self' | 'awsAuth'>): Finding[] {
  const me = only(state.self);
  const identities = only(state.awsAuth)?.identities ?? [];
  const arns = identities.filter(({groups}) => groups.includes(MASTERS)).map(({arn}) => arn);
  return [
    ...when<Finding>(me?.groups.includes(MASTERS), {
      severity: 'low',
      object: {kind: 'User', name: me?.username ?? ''},
      message: `your own credential is in ${MASTERS}`,
      evidence: [],
      fix: INSTEAD_OF_MASTERS,
    }),
    ...when<Finding>(arns.length > 0, {
      severity: 'high',
      object: {kind: 'ConfigMap', namespace: 'kube-system', name: 'aws-auth'},
      message: `aws-auth puts ${count(arns.length, 'IAM identity', 'IAM identities')} in ${MASTERS}`,
      name: some(
        arns.map(arn => arn.slice(arn.lastIndexOf('/') + 1)),
        1,
      ),
      subjects: arns.map(user),
      isAboutAccess: true,
      evidence: arns,
      fix: INSTEAD_OF_MASTERS,
    }),
  ];
}

const masters = rule({
  ...GRANT_SOURCES,
  id: 'system-masters',
  title: 'system:masters is in use; it bypasses RBAC and cannot be restrained',
  phrase: 'Uses system:masters',
  cis: '5.1.7',
  wants: [...GRANTEE_WANTS, 'self'],
  *run(state) {
    const bindings = yield* judgeEach(yield* auditedGrants.work(state), mastersBindingFinding);
    return [...bindings, ...mastersMemberFindings(state)];
  },
});

/** In a namespace, "may impersonate" would read as users and groups, so the plainer rights come before it. */
const inOrder = DANGERS.toSorted((a, b) => Number(a.inNamespace !== undefined) - Number(b.inNamespace !== undefined));

export const GRANT_RULES: Rule[] = [...inOrder.map(dangerRule), defaultAccounts, wildcards, masters];
