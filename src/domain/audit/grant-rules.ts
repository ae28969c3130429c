// Rules about what a binding gives, other than to everyone. Kubernetes' own grants are left out.
import {derive} from '../../core/derive.ts';
import {type Finding, type GrantFinding, type Rule, rule, type Severity} from '../../core/finding.ts';
import {only, type State} from '../../core/state.ts';
import type {PolicyRule} from '../../kube/objects.ts';
import {refText} from '../../kube/ref.ts';
import {count} from '../../text/words.ts';
import {append, unique, when} from '../../util/collections.ts';
import {each, type Work} from '../../util/work.ts';
import {abilityIn, DANGERS, type Danger, ruleHolds, severityOf} from '../rbac/dangers.ts';
import {RBAC_KINDS} from '../rbac/grants.ts';
import {ruleText} from '../rbac/matcher.ts';
import {perRules} from '../rbac/shared-rules.ts';
import {SubjectMap} from '../rbac/subject-map.ts';
import {canonical, MASTERS} from '../rbac/subjects.ts';
import {dropRulesCommand, managedText, unbindCommand} from '../rbac/unbind.ts';
import {
  type Held,
  HOLDER_WANTS,
  type HolderKind,
  heldGrants,
  type Standing,
  severityFor,
  standingText,
} from './holders.ts';

const GRANT_SOURCES = {needs: RBAC_KINDS, wants: HOLDER_WANTS} as const;

type Judgement = {
  inItself: Severity;
  /** By default: the same subjects or, for an ordinary grant in a namespace, the same role. */
  cause?: string;
  describe: GrantFinding['describe'];
  /** The rules that a vendor's role should lose. Otherwise the fix is to take the subjects out. */
  surplus?(rule: PolicyRule): boolean;
};

/** About those of `standings` who matter: the subjects that nobody ships, or all of them when they are shipped. */
export function grantFinding(
  {binding, role}: Held,
  standings: Standing[],
  {inItself, cause, describe, surplus}: Judgement,
): GrantFinding {
  const first = standings[0] as Standing;
  const {recognition, holder} = first;
  const shipped = recognition.is === 'shipped' ? recognition : undefined;
  const subjects = (shipped ? standings : standings.filter(({recognition}) => recognition.is !== 'shipped')).map(
    ({subject}) => subject,
  );
  const severity = severityFor(inItself, first, role);
  const ownRole = recognition.is === 'widened' && !role.aggregates && role.product !== undefined;
  return {
    severity,
    binding,
    role,
    subjects,
    holder,
    shipped,
    cause:
      cause ??
      (severity === 'low' && binding.namespace ? role.name : `${Boolean(binding.namespace)} ${subjects.map(refText)}`),
    describe(who, where) {
      const {message, evidence} = describe(who, where);
      const beyond = recognition.is === 'widened' ? `, beyond what ${recognition.owner.name} ships` : '';
      return {
        message: message + beyond,
        evidence: [...standingText(first), ...evidence, ...(shipped ? [] : [managedText(binding) ?? []].flat())],
      };
    },
    fix: () =>
      ownRole && surplus && subjects.length === 1 ? dropRulesCommand(role, surplus) : unbindCommand(binding, subjects),
  };
}

const grantsByDanger = derive([...RBAC_KINDS, ...HOLDER_WANTS], function* (state) {
  const byDanger = new Map<Danger, Held[]>();
  yield* each(
    yield* heldGrants.work(state),
    held => {
      for (const danger of held.dangers) append(byDanger, danger, held);
    },
    2000,
  );
  return byDanger;
});

/** With a `danger`, only about the grants that give it. */
export function* aboutGrants(
  state: State<HolderKind>,
  judge: (held: Held) => GrantFinding | undefined | false,
  danger?: Danger,
): Work<GrantFinding[]> {
  const findings: GrantFinding[] = [];
  yield* each(
    danger ? ((yield* grantsByDanger.work(state)).get(danger) ?? []) : yield* heldGrants.work(state),
    held => {
      const finding = judge(held);
      if (finding) findings.push(finding);
    },
    100,
  );
  return findings;
}

export const isAllPowerful = ({dangers}: Held): boolean => dangers[0]?.id === 'cluster-admin';
const verb = (who: string, one: string, several: string): string =>
  `${who} ${/, | more$|^\d/.test(who) ? several : one}`;

/** What a subject holds in every namespace needs no saying of each. */
const heldClusterWide = derive([...RBAC_KINDS, ...HOLDER_WANTS], function* (state) {
  const held = new SubjectMap<Set<Danger>>();
  for (const {binding, dangers} of yield* heldGrants.work(state))
    for (const subject of binding.namespace || dangers.length === 0 ? [] : binding.subjects)
      for (const danger of dangers) (held.get(subject) ?? held.add(subject, new Set())).add(danger);
  return held;
});

/** A vendor's identity is a finding only for the rights that were added to it. */
function standingsFor(held: Held, danger: Danger): Standing[] {
  const standings = held.standings();
  if (standings.every(({recognition}) => recognition.is !== 'widened')) return standings;
  return standings.filter(({recognition}) => recognition.is !== 'widened' || recognition.by.includes(danger));
}

const dangerRule = (danger: Danger): Rule =>
  rule({
    ...GRANT_SOURCES,
    id: danger.id,
    title: `A subject may ${danger.ability}`,
    cis: danger.cis,
    *run(state) {
      const clusterWide = yield* heldClusterWide.work(state);
      const judge = (held: Held): GrantFinding | undefined => {
        const {binding, role} = held;
        const {namespace} = binding;
        if (isAllPowerful(held) && danger.id !== 'cluster-admin') return undefined;
        const standings = standingsFor(held, danger);
        if (standings.every(({subject}) => namespace && clusterWide.get(subject)?.has(danger))) return undefined;
        const holds = (rule: PolicyRule): boolean => ruleHolds(rule, danger, namespace !== undefined);
        return grantFinding(held, standings, {
          inItself: severityOf(danger, namespace),
          surplus: holds,
          describe: (who, where) => ({
            message:
              danger.id === 'cluster-admin' && !namespace
                ? `${verb(who, 'is', 'are')} cluster-admin`
                : `${who} may ${abilityIn(danger, namespace)} ${where}${namespace ? `, as ${role.name}` : ''}`,
            evidence: [
              ...unique(
                role.rules
                  .filter(holds)
                  .slice(0, 3)
                  .map(rule => `${refText(role)}: ${ruleText(rule)}`),
              ),
              `if it is needed: ${danger.fix}`,
            ],
          }),
        });
      };
      return yield* aboutGrants(state, judge, danger);
    },
  });

const wildcardRules = perRules(rules =>
  rules.filter(({verbs, apiGroups, resources}) => [verbs, apiGroups, resources].some(values => values?.includes('*'))),
);

const wildcards = rule({
  ...GRANT_SOURCES,
  id: 'wildcards',
  title: 'A bound role uses a wildcard, which also covers what is added later',
  cis: '5.1.3',
  run: state =>
    aboutGrants(state, held => {
      const {binding, role} = held;
      // An aggregated role's wildcards are those of whoever added to it, and not of whoever binds it.
      const rules = role.aggregates ? [] : wildcardRules(role);
      if (rules.length === 0 || isAllPowerful(held) || held.standings()[0]?.recognition.is === 'widened')
        return undefined;
      const spansGroups = rules.some(
        ({apiGroups, resources}) => resources?.includes('*') && apiGroups?.some(group => group === '*' || group === ''),
      );
      return grantFinding(held, held.standings(), {
        inItself: spansGroups && !binding.namespace ? 'medium' : 'low',
        describe: (who, where) => ({
          message: `${verb(who, 'holds', 'hold')} wildcard rules ${where}`,
          evidence: [
            ...rules.slice(0, 3).map(rule => `${refText(role)}: ${ruleText(rule)}`),
            'if it is needed: list the verbs and resources',
          ],
        }),
      });
    }),
});

const among = (held: Held, kind: string, name: string): Standing[] =>
  held.binding.subjects.some(subject => subject.name.endsWith(name))
    ? held.standings().filter(({subject}) => canonical(subject).kind === kind && canonical(subject).name === name)
    : [];

const defaultAccounts = rule({
  ...GRANT_SOURCES,
  id: 'default-account-rights',
  title: "A namespace's default account has rights, and so has every pod that names no other",
  cis: '5.1.5',
  run: state =>
    aboutGrants(state, held => {
      const defaults = among(held, 'ServiceAccount', 'default');
      return (
        defaults.length > 0 &&
        held.role.rules.length > 0 &&
        grantFinding(held, defaults, {
          inItself: 'medium',
          cause: held.role.name,
          describe: who => ({
            message: `${verb(who, 'holds', 'hold')} ${held.role.name}, and so does every pod that names no account`,
            evidence: ['first give the workload an account of its own'],
          }),
        })
      );
    }),
});

const masters: Rule = rule({
  ...GRANT_SOURCES,
  id: 'system-masters',
  title: 'system:masters is in use; it bypasses RBAC and cannot be restrained',
  cis: '5.1.7',
  wants: [...HOLDER_WANTS, 'self'],
  *run(state) {
    const me = only(state.self);
    const mapped = only(state.awsAuth)?.identities.filter(({groups}) => groups.includes(MASTERS)) ?? [];
    const fix = 'use a group that is bound to cluster-admin, which can be unbound';
    const describe = () => ({
      message: `a binding names ${MASTERS}, which needs none: is that group in daily use?`,
      evidence: [fix],
    });
    const bindings = yield* aboutGrants(state, held => {
      const named = among(held, 'Group', MASTERS);
      return named.length > 0 && grantFinding(held, named, {inItself: 'low', describe});
    });
    return [
      ...bindings,
      ...when<Finding>(me?.groups.includes(MASTERS), {
        severity: 'low',
        object: {kind: 'User', name: me?.username ?? ''},
        message: `your own credential is in ${MASTERS}`,
        evidence: [],
        fix,
      }),
      ...when<Finding>(mapped.length > 0, {
        severity: 'high',
        object: {kind: 'ConfigMap', namespace: 'kube-system', name: 'aws-auth'},
        message: `${count(mapped.length, 'IAM identity', 'IAM identities')} in ${MASTERS}`,
        evidence: mapped.map(({arn}) => arn),
        fix,
      }),
    ];
  },
});

/** In a namespace, "may impersonate" would read as users and groups, so the plainer rights come before it. */
const inOrder = DANGERS.toSorted((a, b) => Number(a.inNamespace !== undefined) - Number(b.inNamespace !== undefined));

export const GRANT_RULES: Rule[] = [...inOrder.map(dangerRule), defaultAccounts, wildcards, masters];
