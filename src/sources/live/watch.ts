import {setTimeout as sleep} from 'node:timers/promises';
import {backoff, type Client} from '../connection/client.ts';
import {ApiError, connectionError, hasStatus} from '../connection/errors.ts';
import {addressOf} from '../connection/kubeconfig.ts';
import type {Scope} from './list.ts';

export type ApiEvent = {type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: unknown};

export type ScopeWatcher = {
  onEvent(event: ApiEvent): void;
  onOpen(): void;
  onTrouble(error: unknown): void;
  /** A connection can go silent without closing. Asking the server to end each watch soon shows when one has. */
  shortestWatch: number;
  longestBackoff: number;
  signal: AbortSignal;
};

async function watchOnce(client: Client, scope: Scope, watcher: ScopeWatcher): Promise<void> {
  const timeoutSeconds = Math.ceil((watcher.shortestWatch / 1000) * (1 + Math.random() / 2));
  // AbortSignal.any would keep every past watch alive through the long-lived signal.
  const ended = new AbortController();
  watcher.signal.addEventListener('abort', () => ended.abort(), {signal: ended.signal});
  try {
    const body = await client.stream({
      path: scope.request.path,
      query: {
        ...scope.request.query,
        watch: 'true',
        allowWatchBookmarks: 'true',
        resourceVersion: scope.resourceVersion,
        timeoutSeconds,
      },
      accept: scope.request.accept?.replace('List;', ';'),
      timeout: timeoutSeconds * 1000 + Math.max(1000, watcher.shortestWatch / 4),
      signal: ended.signal,
    });
    watcher.onOpen();
    let unfinished = '';
    for await (const chunk of body.setEncoding('utf8')) {
      const lines = (unfinished + chunk).split('\n');
      unfinished = lines.pop() ?? '';
      for (const {type, object} of lines.filter(Boolean).map(line => JSON.parse(line))) {
        if (type === 'ERROR') throw new ApiError(object.code, object.message);
        if (type !== 'BOOKMARK') watcher.onEvent({type, object});
        scope.resourceVersion = object.metadata.resourceVersion;
      }
    }
  } finally {
    ended.abort();
  }
}

/**
 * Resumes through lost connections. Returns when only a new list can help: `expired` when the server no longer has
 * the history, `refused` when it will not let me watch.
 */
export async function watchScope(client: Client, scope: Scope, watcher: ScopeWatcher): Promise<'expired' | 'refused'> {
  for (let failures = 0; !watcher.signal.aborted; ) {
    const began = Date.now();
    try {
      await watchOnce(client, scope, watcher);
      if (Date.now() - began > 1000) {
        failures = 0;
        continue;
      }
    } catch (error) {
      if (hasStatus(error, 400, 403, 404, 405, 501)) return 'refused';
      if (hasStatus(error, 410) || (hasStatus(error, 504) && error.fromApiServer)) return 'expired';
      if (Date.now() - began > 5000) failures = 0;
      // A parser's own message would quote the stream, which may hold a token.
      if (!watcher.signal.aborted) watcher.onTrouble(connectionError(error, addressOf(client.connection)));
    }
    await sleep(backoff(failures++, watcher.longestBackoff), undefined, {signal: watcher.signal}).catch(() => {});
  }
  return 'expired';
}
