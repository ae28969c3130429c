import {existsSync, mkdirSync, readFileSync, statSync, writeFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {type Gap, query} from '../core/query.ts';
import {answer, type Session} from '../core/session.ts';
import {kindsFor, rulesFor} from '../domain/audit/run.ts';
import {ALL_KINDS, LOCAL_KINDS} from '../kube/kinds.ts';
import {fileCause, writeWhole} from '../sources/files/files.ts';
import {snapshotOf} from '../sources/files/snapshot.ts';
import {Failure} from '../util/failure.ts';
import {shortHash} from '../util/hash.ts';
import {stateFolder} from '../writes/records.ts';

const clusterFolder = ({address}: Session, env: NodeJS.ProcessEnv): string =>
  join(stateFolder(env), 'snapshots', shortHash(address, 12));

export async function recordEverything(session: Session, kubelets?: boolean): Promise<{text: string; gaps: Gap[]}> {
  const wants = ALL_KINDS.filter(kind => kind !== 'kubeletConfigs' && !LOCAL_KINDS.includes(kind));
  const {gaps} = await answer(session, query({needs: kindsFor(rulesFor(kubelets)).needs, wants, run: () => undefined}));
  return {text: `${JSON.stringify(snapshotOf(session))}\n`, gaps};
}

/** Without a file, it goes to the state folder. Either way the UI can later find it as this cluster's last one. */
export async function saveSnapshot(
  text: string,
  session: Session,
  env: NodeJS.ProcessEnv,
  chosen?: string,
): Promise<string> {
  const folder = clusterFolder(session, env);
  const file = chosen ?? join(folder, `${new Date().toISOString().replace(/[:.]/g, '-')}.json`);
  try {
    // Renaming over a device or a pipe would replace it.
    if (statSync(file, {throwIfNoEntry: false})?.isFile() === false)
      throw new Error('it is not a regular file (- writes to stdout)');
    if (!chosen) mkdirSync(dirname(file), {recursive: true, mode: 0o700});
    writeWhole(file, text);
  } catch (error) {
    throw new Failure(`cannot write ${file}: ${fileCause(error)}; nothing was changed there`);
  }
  try {
    mkdirSync(folder, {recursive: true, mode: 0o700});
    writeFileSync(join(folder, 'last'), resolve(file));
  } catch {
    // The snapshot is saved; without this note the UI only has to be told its path.
  }
  return file;
}

export function lastSnapshot(session: Session, env: NodeJS.ProcessEnv): string | undefined {
  const note = join(clusterFolder(session, env), 'last');
  const file = existsSync(note) ? readFileSync(note, 'utf8') : '';
  return existsSync(file) ? file : undefined;
}
