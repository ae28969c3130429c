// Rules about RBAC that points at nothing, can never match, or is no longer what Kubernetes made.

import {type Finding, oneCause, type Rule, rule} from '../../core/finding.ts';
import {aggregatedFrom} from '../../core/overlay.ts';
import {kubectlOn} from '../../core/plan.ts';
import {isMissing, itemsOf, minorVersion, type State} from '../../core/state.ts';
import {right} from '../../kube/access.ts';
import {baselineOf, nearestMinor} from '../../kube/baselines.ts';
import type {Binding, PolicyRule, Role, Subject} from '../../kube/objects.ts';
import {RBAC_GROUP, refOf, refText} from '../../kube/ref.ts';
import {dim, type Line} from '../../text/line.ts';
import {kubectl} from '../../text/safe.ts';
import {count, didYouMean, some} from '../../text/words.ts';
import {append, groupBy, unique, uniqueBy, when} from '../../util/collections.ts';
import {each, filterEach, mapEach} from '../../util/work.ts';
import {DISTRIBUTION_KINDS, distributionsIn} from '../distributions/detect.ts';
import {listedOwner} from '../distributions/recognise.ts';
import {atomsOf, ruleCovers, targetText, worksInNamespace} from '../rbac/atoms.ts';
import {dangersIn, dangersOf} from '../rbac/dangers.ts';
import {hasBaseline, isDefaultBinding, ownSubjects} from '../rbac/defaults.ts';
import {
  accountIsMissing,
  allBindings,
  findRole,
  RBAC_KINDS,
  type RbacKind,
  roleIsMissing,
  roleRefOf,
} from '../rbac/grants.ts';
import {servedType} from '../rbac/question.ts';
import {perRules, rulesSignature} from '../rbac/shared-rules.ts';
import {canonical, shortText} from '../rbac/subjects.ts';
import {dropRulesCommand, unbindCommand} from '../rbac/unbind.ts';
import {holdersOf} from '../rbac/who-can.ts';

export const DANGLING_RULES = ['binding-missing-role', 'binding-missing-account'];

/** Each answer is a pass over every role, so only the first causes get one. */
const MOST_CLAIMS_TRACED = 50;

const claimants = (state: State<RbacKind>, type: string, namespace: string | undefined, at: number): string[] =>
  at < MOST_CLAIMS_TRACED
    ? [
        `could be claimed by whoever may create ${type.split('.')[0]}: ${some(holdersOf(state, right('create', type, {namespace})).map(shortText), 5) || 'only admins'}`,
      ]
    : [];

const missingRole: Rule = rule({
  id: 'binding-missing-role',
  title: 'A binding names a role that does not exist; whoever creates it decides what the binding gives',
  needs: RBAC_KINDS,
  wants: ['version'],
  fromAbsence: true,
  *run(state) {
    const dangling = yield* filterEach(
      allBindings(state),
      binding => roleIsMissing(state, binding) && !isDefaultBinding(state, binding),
    );
    const found = yield* mapEach(
      [...groupBy(dangling, ({roleRef}) => refText(roleRef))].entries(),
      ([at, [role, bindings]]) => {
        const {kind, name, namespace} = roleRefOf(bindings[0] as Binding);
        const peers =
          at < MOST_CLAIMS_TRACED
            ? itemsOf(kind === 'Role' ? state.roles : state.clusterRoles)
                .filter(peer => peer.namespace === namespace)
                .map(peer => peer.name)
            : [];
        return oneCause(bindings.map(refOf), {
          severity: 'low',
          message: `binds missing ${role}${didYouMean(name, peers)}`,
          evidence: claimants(state, `${kind.toLowerCase()}s.${RBAC_GROUP}`, namespace, at),
          fix: bindings
            .slice(0, 10)
            .map(binding => unbindCommand(binding, binding.subjects))
            .join('\n'),
        });
      },
      1,
    );
    return found.flat();
  },
});

const missingAccount: Rule = rule({
  id: 'binding-missing-account',
  title: 'A binding names an account or namespace that does not exist; whoever creates it gets the rights',
  needs: [...RBAC_KINDS, 'accounts', 'namespaces'],
  wants: DISTRIBUTION_KINDS,
  fromAbsence: true,
  *run(state) {
    const byCause = new Map<string, {binding: Binding; subject: Subject; namespace?: string}[]>();
    yield* each(allBindings(state), binding => {
      for (const subject of ownSubjects(state, binding).filter(named => accountIsMissing(state, named))) {
        const {namespace = '', name} = canonical(subject);
        const gone = isMissing(state.namespaces, {name: namespace});
        append(
          byCause,
          gone ? `an account in missing namespace ${namespace}` : `missing account ${namespace}/${name}`,
          {binding, subject, namespace: gone ? undefined : namespace},
        );
      }
    });
    const found = yield* mapEach(
      [...byCause].entries(),
      ([at, [cause, held]]) => {
        const bindings = unique(held.map(({binding}) => binding));
        const {namespace} = held[0] ?? {};
        const [danger] = bindings.flatMap(binding => dangersOf(findRole(state, roleRefOf(binding)), binding.namespace));
        const message = `binds ${cause}${danger ? `, whose creator may ${danger.ability}` : ''}`;
        return oneCause(bindings.map(refOf), {
          severity: danger && !held.every(({subject}) => listedOwner(state, canonical(subject))) ? 'medium' : 'low',
          message,
          evidence: claimants(state, namespace ? 'serviceaccounts' : 'namespaces', namespace, at),
          subjects: uniqueBy(
            held.map(({subject}) => subject),
            refText,
          ),
          fix: bindings
            .slice(0, 10)
            .map(binding =>
              unbindCommand(
                binding,
                held.map(({subject}) => subject),
              ),
            )
            .join('\n'),
        });
      },
      1,
    );
    return found.flat();
  },
});

function whyDead(
  state: State<'discovery'>,
  {verbs, apiGroups = [], resources = [], nonResourceURLs}: PolicyRule,
  namespace?: string,
): string[] {
  const upperCase = [...verbs, ...resources.map(resource => resource.split('/')[0] ?? '')].filter(
    word => word !== word.toLowerCase(),
  );
  const misplaced = resources.filter(resource => {
    const types = apiGroups.filter(group => group === '*' || servedType(state, group, resource.split('/')[0] ?? ''));
    const atoms = atomsOf({verbs, apiGroups: types, resources: [resource]}, namespace);
    return (
      namespace &&
      resource !== 'namespaces' &&
      atoms.length > 0 &&
      !atoms.some(atom => worksInNamespace(state, atom, namespace))
    );
  });
  return [
    ...upperCase.map(word => `"${word}" is not lower-case`),
    ...resources.filter(resource => resource.endsWith('/*')).map(resource => `"${resource}" is no wildcard in RBAC`),
    ...misplaced.map(resource => `${resource} are cluster-scoped, which a Role cannot give`),
    ...when(namespace && nonResourceURLs, 'a Role cannot give URLs'),
  ];
}

const deadRules: Rule = rule({
  id: 'rule-never-matches',
  title: 'A role has a rule that can never match',
  needs: ['roles', 'clusterRoles'],
  wants: ['discovery'],
  cannotRun: state => (state.discovery.items.size === 0 ? 'discovery could not be read' : undefined),
  *run(state) {
    const byCause = new Map<string, Role[]>();
    const reasonsIn = (rules: PolicyRule[], namespace?: string): string[] =>
      unique(rules.flatMap(rule => whyDead(state, rule, namespace)));
    // Which namespace a Role is in makes no difference.
    const [inRole, inClusterRole] = [perRules(rules => reasonsIn(rules, 'any')), perRules(reasonsIn)];
    yield* each([...itemsOf(state.clusterRoles), ...itemsOf(state.roles)], role => {
      // An aggregated role only repeats the rules of others.
      const reasons = role.aggregates ? [] : (role.namespace ? inRole : inClusterRole)(role);
      if (reasons.length > 0) append(byCause, reasons.join('; '), role);
    });
    return [...byCause].flatMap(([reasons, roles]) =>
      oneCause(roles.map(refOf), {
        severity: 'low',
        message: `a rule can never match: ${reasons}`,
        evidence: [],
        fix: 'correct the rule or remove it',
      }),
    );
  },
});

const uncovered = (rules: PolicyRule[], by: PolicyRule[]): string[] =>
  rules
    .flatMap(rule => atomsOf(rule))
    .filter(atom => !by.some(rule => ruleCovers(rule, atom)))
    .map(atom => `${atom.verb} ${targetText(atom)}`);

const changedBuiltIns: Rule = rule({
  id: 'built-in-changed',
  title: "One of Kubernetes' own roles differs from what that release makes",
  needs: ['roles', 'clusterRoles', 'version'],
  wants: DISTRIBUTION_KINDS,
  cannotRun: state => (minorVersion(state) === undefined ? 'the version of Kubernetes is unknown' : undefined),
  *run(state) {
    const isVendors = distributionsIn(state).some(({name}) => name !== 'kubeadm');
    const found = yield* mapEach(
      baselineOf(nearestMinor(minorVersion(state) ?? 0)).roles,
      (original): Finding[] => {
        const role = findRole(state, original);
        // Aggregation is the supported way to extend admin, edit and view.
        if (!role || (original.aggregates && aggregatedFrom(role, state.clusterRoles.items).length > 0)) return [];
        if (rulesSignature(role) === rulesSignature(original)) return [];
        const added = uncovered(role.rules, original.rules);
        const removed = original.aggregates ? [] : uncovered(original.rules, role.rules);
        const before = dangersIn(original.rules, role.kind === 'Role');
        const [danger] = dangersOf(role, role.namespace).filter(held => !before.includes(held));
        const isAdded = (rule: PolicyRule): boolean =>
          uncovered([rule], original.rules).length === atomsOf(rule).length;
        const changes = [
          ...when(added.length > 0, `gained ${count(added.length, 'right')}`),
          ...when(removed.length > 0, `lost ${count(removed.length, 'right')}`),
        ];
        // Another release, or a distribution, has changes of its own.
        const mayDiffer = isVendors || !hasBaseline(state);
        return when(changes.length > 0 && (danger || hasBaseline(state)), {
          severity: danger ? (mayDiffer ? 'medium' : 'high') : added.length > 0 && !mayDiffer ? 'medium' : 'low',
          object: refOf(role),
          message: `built-in role has ${changes.join(' and ')}${danger ? `, and now may ${danger.ability}` : ''}`,
          evidence: [
            ...when(added.length > 0, `gained: ${some(added, 8)}`),
            ...when(removed.length > 0, `lost: ${some(removed, 8)}`),
          ],
          fix: role.rules.some(isAdded)
            ? `# put extra rights in a role of your own; a feature gate or an upgrade can also explain them\n${dropRulesCommand(role, isAdded)}`
            : `undo the change: ${kubectl(kubectlOn(['edit', role.kind.toLowerCase()], role))}`,
        });
      },
      5,
    );
    return found.flat();
  },
});

export const HYGIENE_RULES: Rule[] = [missingRole, missingAccount, deadRules, changedBuiltIns];

export function baselineNotes(state: State<'version'>): Line[] {
  const minor = minorVersion(state);
  return when(minor !== undefined && !hasBaseline(state), [
    dim(
      `Kubernetes 1.${minor}'s own roles are not recorded, so those of 1.${nearestMinor(minor ?? 0)} stand in for them.`,
    ),
  ]);
}
