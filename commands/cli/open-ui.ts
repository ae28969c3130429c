import type {DemoControls} from '../../src/app/demo-controls.ts';
import {saveKubeconfig} from '../../src/app/lend.ts';
import type {PaneId} from '../../src/app/pane-ids.ts';
import {PANE_IDS} from '../../src/app/pane-ids.ts';
import {lastSnapshot, recordEverything, saveSnapshot} from '../../src/app/snapshot-files.ts';
import {readyForLog} from '../../src/app/with-log.ts';
import type {Session} from '../../src/core/session.ts';
import {homeFolder} from '../../src/sources/connection/home.ts';
import {loadKubeconfig} from '../../src/sources/connection/kubeconfig.ts';
import {readAccepted} from '../../src/sources/files/accepted-file.ts';
import {lazy} from '../../src/util/collections.ts';
import {Failure} from '../../src/util/failure.ts';
import {saveHandover, stateFolder} from '../../src/writes/records.ts';
import {tuneForLongRuns} from './engine.ts';
import {ACCEPTED_FLAG, LOG_FLAGS} from './flags.ts';
import type {Invocation} from './invocation.ts';
import {terminal} from './open-session.ts';
import {manifestReader} from './read-manifests.ts';
import {say} from './terminal.ts';

export const PANE_FLAG = {pane: {value: 'NAME', choices: PANE_IDS, about: 'The pane to open'}} as const;
export const UI_FLAGS = {
  ...PANE_FLAG,
  filter: {value: 'TEXT', about: 'Start with this filter'},
  ...ACCEPTED_FLAG,
  ...LOG_FLAGS,
} as const;

export const LOG_IN_UI = {inBackground: true, keepWrites: true} as const;

export function requireTerminal({stdin, stdout}: Invocation, instead: string): void {
  if (!stdin.isTTY || !stdout.isTTY) throw new Failure(`the UI needs a terminal; ${instead}`);
}

/** Sends a first request before the screen is taken, so that a credential plugin can prompt and errors are seen. */
async function connected(session: Session): Promise<Session> {
  await session.load(['version']);
  return session;
}

/** The files and connections behind the UI's keys. */
export async function hostFor(invocation: Invocation<typeof UI_FLAGS>, session: Session, demo?: DemoControls) {
  const {flags, env} = invocation;
  const pathOf = (typed: string): string => (typed === '-' ? './-' : typed.replace(/^~(?=\/)/, homeFolder(env)));
  return {
    session: readyForLog(session),
    pathOf,
    demo,
    commands: invocation.uiCommands,
    pane: flags.pane as PaneId | undefined,
    filter: flags.filter,
    namespace: session.origin === 'manifests' ? undefined : flags.namespace,
    accepted: readAccepted(flags.accepted),
    contexts: lazy(() =>
      session.server && !demo ? [...loadKubeconfig({kubeconfig: flags.kubeconfig, env}).context.keys()] : [],
    ),
    connect: async (context: string) =>
      readyForLog(await connected(await invocation.open({context: [context], log: undefined}))),
    readManifests: async (path: string, namespace?: string) =>
      (await manifestReader([pathOf(path)], invocation))(namespace),
    async readSnapshot(path: string) {
      const old = await invocation.open({from: [pathOf(path)], log: undefined});
      return {state: old.state(), now: old.now()};
    },
    saveSnapshot: async (current: Session) => saveSnapshot((await recordEverything(current)).text, current, env),
    saveKubeconfig: (name: string, text: string) => saveKubeconfig(name, text, env),
    saveHandover: (page: string) => saveHandover(stateFolder(env), page),
    lastSnapshot: (current: Session) => lastSnapshot(current, env),
  };
}

export async function openUi(
  invocation: Invocation<typeof UI_FLAGS>,
  session: Session,
  demo?: DemoControls,
): Promise<number> {
  const [{startUi}, host] = await Promise.all([
    import('../../components/terminal/start.tsx'),
    hostFor(invocation, session, demo),
    connected(session),
  ]);
  tuneForLongRuns();
  const {exitCode, report} = await startUi(host, terminal);
  say(invocation, report);
  return exitCode;
}
