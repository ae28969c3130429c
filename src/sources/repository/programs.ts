// Runs kustomize, helm and git, with nothing of the user's environment that a repository could reach through them.
import {execFile} from 'node:child_process';
import {availableParallelism, devNull} from 'node:os';
import {join} from 'node:path';
import {promisify} from 'node:util';
import {memoize} from 'es-toolkit';
import pLimit from 'p-limit';
import which from 'which';
import {maskCredentials} from '../../kube/credentials-in-text.ts';
import {codeOf, Failure} from '../../util/failure.ts';
import {MAX_INPUT_BYTES} from '../files/input-files.ts';

const LONGEST_RUN_SECONDS = 120;
const LONGEST_COMPLAINT = 300;

export class MissingProgram extends Failure {}

export type Programs = {
  /** Each resolves to what the program printed, and rejects with a Failure. */
  kustomize(folder: string): Promise<string>;
  helm(args: string[]): Promise<string>;
};

type Environment = NodeJS.ProcessEnv;

/** After these words, kustomize and helm quote values, which may be a Secret's. */
const BEFORE_VALUES = /(literal sources?|--set(?:-string)? data|unknown anchor|invalid utf8 bytes)\b.*/;
/** These differ from run to run. */
const GO_POINTERS = / &\{(0x[\da-f]+ ?)+\}/g;

/** The line that says what went wrong. Long quotations are left out, since a file's contents may be secret. */
function complaintIn(stderr: string): string {
  const lines = stderr.split('\n').filter(line => line.trim());
  const line = lines.find(each => /^(error|fatal)\b/i.test(each)) ?? lines[0] ?? 'it gave no reason';
  const brief = line
    .replace(/^(error|fatal): /i, '')
    .replace(BEFORE_VALUES, '$1 …')
    .replace(GO_POINTERS, '')
    .replace(/"(?:[^"\\]|\\.)*"/g, shortQuotation);
  const masked = maskCredentials(brief);
  return masked.length > LONGEST_COMPLAINT ? `…${masked.slice(-LONGEST_COMPLAINT)}` : masked;
}

const shortQuotation = (quoted: string): string => (quoted.length > 60 || quoted.includes('\\n') ? '"…"' : quoted);

type Run = {name: string; program: string; args: string[]; cwd: string; env: Environment; input?: string};

async function run({name, program, args, cwd, env, input}: Run): Promise<Buffer> {
  const limits = {timeout: LONGEST_RUN_SECONDS * 1000, killSignal: 'SIGKILL', maxBuffer: MAX_INPUT_BYTES} as const;
  const running = promisify(execFile)(program, args, {cwd, env, encoding: 'buffer', ...limits});
  // A program that ends without reading its input says why by itself.
  running.child.stdin?.on('error', () => {}).end(input);
  try {
    return (await running).stdout;
  } catch (error) {
    if (codeOf(error) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw new Failure(`${name} printed too much`);
    const {killed, stderr} = error as {killed?: boolean; stderr?: Buffer};
    if (killed) throw new Failure(`${name} did not end within ${LONGEST_RUN_SECONDS} s`);
    throw new Failure(`${name} failed: ${complaintIn(String(stderr ?? ''))}`);
  }
}

const find = (name: string, env: Environment): string | undefined =>
  (env.PATH && which.sync(name, {path: env.PATH, nothrow: true})) || undefined;

const NEVER_FETCH = {GIT_ALLOW_PROTOCOL: 'none', GIT_NO_LAZY_FETCH: '1', GIT_TERMINAL_PROMPT: '0'};

export async function git(folder: string, args: string[], env: Environment, input?: string): Promise<Buffer> {
  const program = find('git', env);
  if (!program) throw new MissingProgram('git is not on PATH; install it');
  // A hook is run with variables that name its own repository, relative to another folder.
  const {GIT_DIR: _dir, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...rest} = env;
  return run({name: 'git', program, args, cwd: folder, env: {...rest, ...NEVER_FETCH}, input});
}

/** `scratch` is a folder of gatehouse's own. As many programs run at once as there are processors. */
export function programsIn(userEnv: Environment, scratch: string): Programs {
  const whenFree = pLimit(availableParallelism());
  const programNamed = memoize((name: string) => find(name, userEnv));
  const env = {
    // Version managers need these two to find the real program.
    PATH: userEnv.PATH,
    HOME: userEnv.HOME,
    SystemRoot: userEnv.SystemRoot,
    KUBECONFIG: devNull,
    KUBERC: 'off',
    HELM_CACHE_HOME: join(scratch, 'helm'),
    HELM_CONFIG_HOME: join(scratch, 'helm'),
    HELM_DATA_HOME: join(scratch, 'helm'),
    ...NEVER_FETCH,
  };
  const output = async (name: string, program: string, args: string[]): Promise<string> =>
    String(await whenFree(() => run({name, program, args, cwd: scratch, env})));
  return {
    async kustomize(folder) {
      const kustomize = programNamed('kustomize');
      if (kustomize) return output('kustomize', kustomize, ['build', folder]);
      const kubectl = programNamed('kubectl');
      if (kubectl) return output('kubectl kustomize', kubectl, ['kustomize', folder]);
      throw new MissingProgram('neither kustomize nor kubectl is on PATH; install one of them');
    },
    async helm(args) {
      const helm = programNamed('helm');
      if (!helm) throw new MissingProgram('helm is not on PATH; install it');
      return output('helm', helm, args);
    },
  };
}
