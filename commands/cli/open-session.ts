import {liveSession} from '../../src/app/live-session.ts';
import type {Session} from '../../src/core/session.ts';
import {resourceOf} from '../../src/kube/kinds.ts';
import type {LendTerminal} from '../../src/sources/connection/exec-plugin.ts';
import {dim, warn} from '../../src/text/line.ts';
import {DAY, durationFlag} from '../../src/text/time.ts';
import {Failure} from '../../src/util/failure.ts';
import {tuneForLongLists} from './engine.ts';
import type {Flags} from './flags.ts';
import type {Io} from './invocation.ts';
import {progress, say} from './terminal.ts';

/** The UI sets `lend` while it holds the screen, for a credential plugin that has to prompt. */
export const terminal: {lend?: LendTerminal} = {};

const QUIET_FOR = 700;
const LONG_LIST = 2000;

/** As in kubectl, a bare number is seconds and 0 is no limit. */
const timeoutIn = (text: string | undefined): number | undefined =>
  text === undefined
    ? undefined
    : Math.min(DAY, durationFlag('request-timeout', /^\d+$/.test(text) ? `${text}s` : text) || DAY);

export async function openSession(flags: Flags, io: Io): Promise<Session> {
  const {env} = io;
  if (flags.from) {
    const session = await (await import('../../src/sources/files/offline.ts')).offlineSession(
      flags.from,
      io.stdin,
      flags.namespace,
    );
    if (!terminal.lend)
      say(
        io,
        (session.warnings ?? []).map(warning => [warn(`warning: ${warning}.`)]),
      );
    if (session.assumptions.length > 0 && !terminal.lend)
      say(io, [[dim(`Assumed for these manifests: ${session.assumptions.join('; ')}.`)]]);
    return session;
  }
  if (flags['all-contexts'] || new Set(flags.context).size > 1)
    throw new Failure('this command acts on one cluster, and several contexts were given; pass one --context');
  const opened = Date.now();
  return liveSession({
    env,
    terminal,
    kubeconfig: flags.kubeconfig,
    kuberc: flags.kuberc,
    context: flags.context?.at(-1),
    namespace: flags.namespace,
    as: flags.as,
    asGroups: flags['as-group'],
    timeout: timeoutIn(flags['request-timeout']),
    readOnly: flags['read-only'] || !['', '0', 'false'].includes(env.GATEHOUSE_READ_ONLY ?? ''),
    onProgress(kind, read) {
      if (read >= LONG_LIST) tuneForLongLists();
      if (Date.now() - opened > QUIET_FOR && !terminal.lend) progress(io, `reading ${resourceOf(kind)}: ${read}`);
    },
  });
}
