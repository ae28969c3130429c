// Even a Secret's metadata can repeat its data, so these ask for a table of names and types and nothing else.
import {apiPath, type Ref, resources} from '../../kube/ref.ts';
import {HIDDEN, maskTokens} from '../../kube/token-format.ts';
import type {Client, Request} from '../connection/client.ts';
import {ignoring} from '../connection/errors.ts';
import {metadataAs, readPages} from './list.ts';
import {type ScopeWatcher, watchScope} from './watch.ts';

type SecretTable = {metadata: {resourceVersion: string}; rows?: {cells: [name: string, type: string]}[]};

const tableRequest = (namespace?: string, query?: Request['query']): Request => ({
  path: apiPath(resources.Secret, {namespace}),
  query: {includeObject: 'None', ...query},
  accept: metadataAs('Table'),
});

export async function secretTypesIn(
  client: Client,
  namespace: string,
  fieldSelector?: string,
): Promise<Map<string, string>> {
  const types = new Map<string, string>();
  await readPages<SecretTable>(client, tableRequest(namespace, {fieldSelector}), () => page => {
    for (const {cells} of page.rows ?? []) types.set(cells[0], cells[1]);
  });
  return types;
}

/** State hides the secret half of a token in a Secret's name, so a request for that Secret has to look the name up. */
export async function withRealName<R extends Ref>(client: Client, ref: R): Promise<R> {
  if (ref.kind !== 'Secret' || !ref.name.includes(HIDDEN)) return ref;
  const names = [...(await secretTypesIn(client, ref.namespace ?? '')).keys()];
  return {...ref, name: names.find(name => maskTokens(name) === ref.name) ?? ref.name};
}

/** Tells of each Secret that changes from the first `onOpen` on, in whichever namespace. Ends as a watch does. */
export async function watchSecretNames(
  client: Client,
  watcher: Omit<ScopeWatcher, 'onEvent'> & {onSecret(name: string, type: string): void},
): Promise<'expired' | 'refused'> {
  const first = await client
    .json<SecretTable>({...tableRequest(undefined, {limit: 1}), signal: watcher.signal})
    .catch(ignoring(403));
  if (!first) return 'refused';
  // Nothing is missed from here on, and a watch that hangs must not hold anyone up.
  watcher.onOpen();
  return watchScope(
    client,
    {request: tableRequest(), resourceVersion: first.metadata.resourceVersion},
    {
      ...watcher,
      onEvent({object}) {
        for (const {cells} of (object as SecretTable).rows ?? []) watcher.onSecret(cells[0], cells[1]);
      },
    },
  );
}
