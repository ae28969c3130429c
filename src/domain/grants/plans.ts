import {withObjects} from '../../core/overlay.ts';
import {deletion, kubectlOn, type Plan, plan, type Step} from '../../core/plan.ts';
import {lacks, type Query, query} from '../../core/query.ts';
import {isMissing, itemsOf, only, type State} from '../../core/state.ts';
import {right} from '../../kube/access.ts';
import {rfc3339} from '../../kube/certificates.ts';
import {GRANT_ANNOTATIONS, GRANT_LABEL} from '../../kube/marks.ts';
import type {Binding, Subject} from '../../kube/objects.ts';
import {keyOf, refText} from '../../kube/ref.ts';
import {MINUTE, span} from '../../text/time.ts';
import {count, didYouMean} from '../../text/words.ts';
import {when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import {PATH_KINDS, PATH_WANTS} from '../escalation/kinds.ts';
import {chainSummary, isDirect} from '../escalation/paths.ts';
import {searching} from '../escalation/search.ts';
import {dangersOf} from '../rbac/dangers.ts';
import {bindingCreation} from '../rbac/grant-manifests.ts';
import {allows, findRole, type RbacKind, scopePhrase} from '../rbac/grants.ts';
import {roleInWords} from '../rbac/in-words.ts';
import {ruleText} from '../rbac/matcher.ts';
import {account, group} from '../rbac/subjects.ts';
import {GRANT_KINDS, IDENTITY_PREFIX, isLeftOver, type Lent, lentIn, OBJECT_PREFIX} from './listing.ts';

export type Loan = {name: string; role: Binding['roleRef']; namespace?: string; lifetime: number; reason?: string};
/** The group is this grant's alone, so that a later grant of the same name never revives an old certificate. */
export type CertificateOrder = {group: string; request: string};

const SHORTEST = 10 * MINUTE;

export function checkLoan({name, lifetime, role, namespace}: Loan): void {
  if (!/^[a-z0-9]([a-z0-9.-]{0,45}[a-z0-9])?$/.test(name))
    throw new Failure(`"${name}" cannot name a grant; use up to 47 lower-case letters, digits, dots and dashes`);
  if (lifetime < SHORTEST)
    throw new Failure(
      'Kubernetes issues nothing for less than 10m; raise --for, and end it early with gatehouse grants revoke',
    );
  if (role.kind === 'Role' && !namespace)
    throw new Failure('a Role is lent in its namespace; pass -n, or use --clusterrole');
}

/** In the namespace that is lent, the borrower could mint the account a new token. Nobody runs pods in kube-public. */
function homeOfAccount(state: State<RbacKind | 'self'>, namespace: string | undefined): string {
  const self = only(state.self);
  const mayUse =
    self &&
    allows(
      state,
      {user: self.username, groups: self.groups},
      right('create', 'serviceaccounts/token', {namespace: 'kube-public'}),
    );
  return namespace && !mayUse ? namespace : 'kube-public';
}

export const grantPlan = (
  {name, role: roleRef, namespace, lifetime, reason}: Loan,
  order?: CertificateOrder,
): Query<Plan> =>
  query({
    needs: [],
    wants: [...PATH_KINDS, ...PATH_WANTS, 'self'],
    *run(state, now) {
      const title = `Lend ${roleRef.name} ${scopePhrase(namespace)} to ${name} for ${span(lifetime)}`;
      const roleAt = {...roleRef, namespace: roleRef.kind === 'Role' ? namespace : undefined};
      const roles = roleRef.kind === 'Role' ? state.roles : state.clusterRoles;
      const refusals = [
        ...when(
          isMissing(roles, roleAt),
          `there is no ${refText(roleAt)}${didYouMean(
            roleRef.name,
            itemsOf(roles).map(each => each.name),
          )}`,
        ),
        ...when(namespace && isMissing(state.namespaces, {name: namespace}), `there is no namespace ${namespace}`),
        ...when(
          lentIn(state, now).some(lent => lent.name === name),
          `there is a grant named ${name} already; end it first: gatehouse grants revoke ${name}`,
        ),
      ];
      if (refusals.length > 0) return plan(title, {refusals});

      const home = {name: OBJECT_PREFIX + name, namespace: homeOfAccount(state, namespace)};
      const subject: Subject = order ? group(order.group) : account(home);
      const {by, reason: why, until} = GRANT_ANNOTATIONS;
      const marks = {
        labels: {[GRANT_LABEL]: name},
        annotations: {
          [by]: only(state.self)?.username ?? 'unknown',
          [until]: rfc3339(now + lifetime),
          ...(reason && {[why]: reason}),
        },
      };
      const bare = bindingCreation({name: home.name, namespace}, roleRef, [subject]);
      const binding = {
        ...bare,
        stage: 2,
        body: {...bare.body, metadata: {...bare.body.metadata, ...marks}},
        endOfCredentialIn: until,
      };
      const accountBody = {
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata: {...home, ...marks},
        automountServiceAccountToken: false,
      };
      const seconds = Math.round(lifetime / 1000);
      const credential: Step[] = order
        ? [
            {
              op: 'issue',
              target: {kind: 'CertificateSigningRequest', name: `${home.name}-${order.group.split(':').at(-1)}`},
              request: order.request,
              seconds,
              says: `request, approve and fetch a certificate for ${IDENTITY_PREFIX}${name}`,
              kubectl: [],
            },
          ]
        : [
            {
              op: 'create',
              target: {kind: 'ServiceAccount', ...home},
              body: accountBody,
              says: `create ServiceAccount ${keyOf(home)}`,
              kubectl: [kubectlOn(['create', 'serviceaccount'], home)],
            },
            {
              op: 'mint',
              stage: 1,
              target: {kind: 'ServiceAccount', ...home},
              seconds,
              says: 'ask for its token',
              kubectl: [kubectlOn(['create', 'token'], home, [`--duration=${seconds}s`])],
            },
          ];
      const role = findRole(state, roleAt);
      const chain = (yield* searching(withObjects(state, [binding.body, ...when(!order, accountBody)]), now)).chainOf(
        subject,
      );
      const takesTokens = dangersOf(role, namespace).some(({id}) =>
        /^(cluster-admin|secret-readers|token-minters|pod-|impersonate)/.test(id),
      );
      return plan(title, {
        steps: [...credential, binding],
        allOrNothing: true,
        warnings: [
          ...when(
            chain,
            chain && isDirect(chain)
              ? 'That is cluster-admin: they can give themselves access that outlives the grant.'
              : `It has a path to cluster-admin, which would outlive the grant: ${chain && chainSummary(chain)}`,
          ),
          ...when(!chain && takesTokens, 'Secrets and account tokens that they take meanwhile outlive the grant.'),
          ...when(
            !chain && lacks(state, PATH_KINDS),
            'Not all of the cluster could be read, so a path to cluster-admin may not show.',
          ),
        ],
        effects: [
          `${roleRef.name} allows: ${roleInWords(role, namespace)}.`,
          ...(role && role.rules.length <= 6 ? role.rules.map(ruleText) : []),
          `The kubeconfig stops working by itself at about ${rfc3339(now + lifetime)}. It is shown once, and gatehouse does not keep it.`,
        ],
        afterwards: [`To end it early: gatehouse grants revoke ${name}`],
      });
    },
  });

const removal = ({name, binding, account: own}: Lent): Step[] => [
  ...(binding
    ? [{...deletion(binding.kind, binding, `delete the binding of grant ${name}`), saveFirst: true as const}]
    : []),
  ...(own ? [deletion('ServiceAccount', own, `delete the account of grant ${name}`)] : []),
];

const CERTIFICATE_LIVES = 'A certificate still logs in until it ends, with only what every logged-in user may do.';

export const revokeGrantsPlan = (names: readonly string[]): Query<Plan> =>
  query({
    needs: [],
    wants: GRANT_KINDS,
    run(state, now) {
      const all = lentIn(state, now);
      const lent = all.filter(({name}) => names.includes(name));
      const absence = (name: string): string =>
        `there is no grant ${name}${lacks(state, GRANT_KINDS) ? ' where you may look' : ''}${didYouMean(
          name,
          all.map(each => each.name),
        )}`;
      return plan(`End the grant to ${names.join(', ')}`, {
        steps: lent.flatMap(removal),
        refusals: names.filter(name => !lent.some(each => each.name === name)).map(absence),
        effects: lent.map(
          ({name, role, namespace}) =>
            `${name} loses ${role?.name ?? 'nothing'} ${scopePhrase(namespace ?? undefined)} at once.`,
        ),
        afterwards: when(
          lent.some(({credential}) => credential === 'certificate'),
          CERTIFICATE_LIVES,
        ),
      });
    },
  });

export const pruneGrantsPlan: Query<Plan> = query({
  needs: GRANT_KINDS,
  run(state, now) {
    const ended = lentIn(state, now).filter(
      lent => isLeftOver(lent, now) && (lent.binding || !lacks(state, GRANT_KINDS)),
    );
    return plan(`Clear ${count(ended.length, 'ended grant')}`, {
      steps: ended.flatMap(removal),
      effects: ['Their credentials have ended already. Grants that still run stay.'],
    });
  },
});
