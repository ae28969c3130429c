// Tells the probes that rest on Secrets which of them have changed, by a watch of their names alone.
import type {ProbedKind} from '../../kube/kinds.ts';
import {backoff, type Client} from '../connection/client.ts';
import {watchSecretNames} from './secret-names.ts';

export type WatchContext = {
  client: Client;
  signal: AbortSignal;
  timings: {shortestWatch: number; longestBackoff: number; recheckRights: number};
  pause(milliseconds: number): Promise<void>;
};

type ChangedSecret = {name: string; type: string};

/** A refused watch is tried again after this many checks of the user's rights. */
const CHECKS_AFTER_REFUSAL = 6;

export class SecretChanges {
  /** A probe has an entry only while the watch has missed nothing since that probe last began. */
  private readonly byProbe = new Map<ProbedKind, ChangedSecret[]>();
  private isWatching = false;
  private tried: Promise<void> | undefined;

  constructor(private readonly context: WatchContext) {}

  /** Resolves once the watch is open, or has failed for the first time. */
  start(): Promise<void> {
    this.tried ??= new Promise(resolve => void this.keepWatching(resolve));
    return this.tried;
  }

  /** What has changed since the last call. It is undefined if the watch may have missed something. */
  take(kind: ProbedKind): ChangedSecret[] | undefined {
    return this.byProbe.get(kind)?.splice(0);
  }

  beginFor(kind: ProbedKind): void {
    if (this.isWatching) this.byProbe.set(kind, []);
  }

  forget(kind: ProbedKind): void {
    this.byProbe.delete(kind);
  }

  private async keepWatching(onTried: () => void): Promise<void> {
    const {client, signal, timings, pause} = this.context;
    const onSecret = (name: string, type: string): void => {
      for (const changes of this.byProbe.values()) changes.push({name, type});
    };
    const onOpen = (): void => {
      this.isWatching = true;
      onTried();
    };
    // The probes go back to their timers.
    const onTrouble = (): void => {
      this.isWatching = false;
      this.byProbe.clear();
      onTried();
    };
    for (let failures = 0; !signal.aborted; ) {
      const watcher = {...timings, signal, onSecret, onOpen, onTrouble};
      const ended = await watchSecretNames(client, watcher).catch(() => 'failed');
      onTrouble();
      failures = ended === 'failed' ? failures + 1 : 0;
      const afterRefusal = CHECKS_AFTER_REFUSAL * timings.recheckRights;
      await pause(ended === 'refused' ? afterRefusal : backoff(failures, timings.longestBackoff));
    }
  }
}
