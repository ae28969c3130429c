// Even a Secret's metadata can repeat its data, so these ask for a table of names and types and nothing else.
import pMap from 'p-map';
import {groupBy} from '../../model/collections.ts';
import type {TokenSecret} from '../../model/objects.ts';
import {BOOTSTRAP_TYPE, TOKEN_PREFIX, tokenSecret} from '../../model/project.ts';
import {apiPath, keyOf, pathOf, resources} from '../../model/ref.ts';
import {itemsOf, LOADED, sliceOf} from '../../model/state.ts';
import type {Client} from '../client.ts';
import {ignoring} from '../errors.ts';
import {CONCURRENCY, metadataAs, readPages} from '../list.ts';
import type {Probe} from './probe.ts';

async function typesIn(client: Client, namespace: string, fieldSelector?: string): Promise<Map<string, string>> {
  const types = new Map<string, string>();
  const request = {
    path: apiPath(resources.Secret, {namespace}),
    query: {includeObject: 'None', fieldSelector},
    accept: metadataAs('Table'),
  };
  await readPages<{rows?: {cells: [string, string]}[]}>(client, request, () => page => {
    for (const {cells} of page.rows ?? []) types.set(cells[0], cells[1]);
  });
  return types;
}

export const referencedSecrets: Probe<'referencedSecrets'> = {
  needs: ['accounts', 'accountTokens', 'dockercfgSecrets'],
  every: 30_000,
  async run({client, state}) {
    const untyped = itemsOf(state.accounts)
      .flatMap(({namespace, secrets, imagePullSecrets}) =>
        [...secrets, ...imagePullSecrets].map(name => ({namespace, name})),
      )
      .filter(ref => !state.accountTokens.items.has(keyOf(ref)) && !state.dockercfgSecrets.items.has(keyOf(ref)));
    const byNamespace = [...groupBy(untyped, ({namespace}) => namespace)];
    const found = await pMap(
      byNamespace,
      async ([namespace, refs]) => {
        const types = await typesIn(client, namespace).catch(ignoring(403));
        return types && refs.map(ref => ({...ref, type: types.get(ref.name) ?? null}));
      },
      {concurrency: CONCURRENCY},
    );
    const namespaces = byNamespace.flatMap(([namespace], at) => (found[at] ? namespace : []));
    const why = `you may not list secrets in ${byNamespace.length - namespaces.length} of the namespaces whose accounts name some`;
    return sliceOf(
      found.flatMap(refs => refs ?? []),
      namespaces.length === byNamespace.length ? LOADED : {is: 'partial', namespaces, why},
    );
  },
};

export const misfiledTokens: Probe<'misfiledTokens'> = {
  every: 30_000,
  async run({client}) {
    let elsewhere: TokenSecret[] = [];
    const outsideKubeSystem = {
      path: apiPath(resources.Secret),
      query: {fieldSelector: `type=${BOOTSTRAP_TYPE},metadata.namespace!=kube-system`},
    };
    const [others] = await Promise.all([
      typesIn(client, 'kube-system', `type!=${BOOTSTRAP_TYPE}`),
      readPages<{items: object[]}>(client, outsideKubeSystem, () => {
        elsewhere = [];
        return page => elsewhere.push(...page.items.map(tokenSecret));
      }).catch(ignoring(403)),
    ]);
    const lookalikes = [...others.keys()].filter(name => name.startsWith(TOKEN_PREFIX));
    const fetched = await pMap(
      lookalikes,
      name =>
        client.json<object>({path: pathOf({kind: 'Secret', namespace: 'kube-system', name})}).catch(ignoring(403, 404)),
      {concurrency: CONCURRENCY},
    );
    return [...elsewhere, ...fetched.flatMap(raw => (raw ? tokenSecret(raw) : []))];
  },
};
