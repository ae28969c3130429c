import {type Query, query} from '../../core/query.ts';
import {itemsOf, type State, sliceOf} from '../../core/state.ts';
import type {Identity} from '../../kube/access.ts';
import {rfc3339} from '../../kube/certificates.ts';
import type {TokenSecret} from '../../kube/objects.ts';
import {authenticates, readToken, signs, TOKEN_USER_PREFIX} from '../../kube/token-rules.ts';
import {SECOND} from '../../text/time.ts';
import {sortBy, unique, when} from '../../util/collections.ts';
import {lastUse} from '../activity/requests.ts';
import {DISTRIBUTION_KINDS, type DistributionKind} from '../distributions/detect.ts';
import {tokenOwner} from '../distributions/token-owner.ts';
import {dangersOf} from '../rbac/dangers.ts';
import {boundToIdentity, principals, RBAC_KINDS, type RbacKind, scopePhrase} from '../rbac/grants.ts';
import {AUTHENTICATED, user} from '../rbac/subjects.ts';
import {idOf, problemsOf, type TokenState, tokenState} from './status.ts';

export type TokenRow = {
  token: TokenSecret;
  state: TokenState;
  authenticates: boolean;
  signs: boolean;
  problems: string[];
  cluster: State<RbacKind | 'csrs' | 'discovery' | 'log'>;
};

export const NO_ROLE_BINDINGS: State['roleBindings'] = sliceOf([]);
export const CLUSTER_RBAC = ['clusterRoles', 'clusterRoleBindings'] as const;

export const identityOfToken = (token: TokenSecret): Identity => ({
  user: TOKEN_USER_PREFIX + idOf(token),
  groups: [...readToken(token).groups, AUTHENTICATED],
});

export function expiryOf(token: TokenSecret): string | null {
  const {expiresAt} = readToken(token);
  return expiresAt === undefined ? null : rfc3339(expiresAt);
}

export const usagesOf = (token: TokenSecret): string[] => [
  ...when(token.usageAuthentication === 'true', 'authentication'),
  ...when(token.usageSigning === 'true', 'signing'),
];
export const extraGroups = (token: TokenSecret): string[] => readToken(token).groups.slice(1);

function dangerousRights(token: TokenSecret, state: State<RbacKind>): string[] {
  const held = boundToIdentity(state, identityOfToken(token)).flatMap(({binding, role}) =>
    dangersOf(role, binding.namespace)
      .slice(0, 1)
      .map(({ability}) => `${ability} ${scopePhrase(binding.namespace)}`),
  );
  return unique(held).map(ability => `its groups may ${ability}`);
}

export const lastUsedOf = ({token, cluster}: TokenRow) => lastUse(cluster, user(TOKEN_USER_PREFIX + idOf(token)));

function rowOf(
  cluster: TokenRow['cluster'] & State<DistributionKind | 'bootstrapTokens'>,
  token: TokenSecret,
  now: number,
): TokenRow {
  const works = authenticates(token, now);
  const owner = tokenOwner(cluster, token);
  const problems = [
    ...problemsOf(token, now),
    ...when(owner, `${owner?.name} keeps it so by design`),
    ...(works ? dangerousRights(token, cluster) : []),
  ];
  return {token, cluster, state: tokenState(token, now), authenticates: works, signs: signs(token, now), problems};
}

/** Working tokens with problems come first. What each did and may do in every namespace takes far more reading. */
export const tokenRows = (withHistory: boolean): Query<TokenRow[]> =>
  query({
    needs: ['bootstrapTokens'],
    wants: ['misfiledTokens', 'log', ...(withHistory ? ([...RBAC_KINDS, 'csrs', 'discovery'] as const) : CLUSTER_RBAC)],
    mayRead: [...RBAC_KINDS, 'csrs', 'discovery', ...DISTRIBUTION_KINDS],
    every: SECOND,
    *run(cluster, now) {
      yield* principals.work(cluster);
      const tokens = [...itemsOf(cluster.bootstrapTokens), ...itemsOf(cluster.misfiledTokens)];
      return sortBy(
        tokens.map(token => rowOf(cluster, token, now)),
        row => Number(row.state !== 'valid'),
        row => Number(row.problems.length === 0),
        row => idOf(row.token),
      );
    },
  });
