// Each command is loaded only when it runs, so that none pays for Ink or the certificate parser unless it uses them.
import type {Handler} from './invocation.ts';

const from =
  <M>(load: () => Promise<M>) =>
  (handler: keyof M) =>
  async (): Promise<Handler> =>
    (await load())[handler] as Handler;
const tokenWrites = from(() => import('./tokens-write.ts'));
const csr = from(() => import('./csr.ts'));
const accounts = from(() => import('./accounts.ts'));
const webhooks = from(() => import('./webhooks.ts'));
const only = (load: () => Promise<{default: Handler}>): (() => Promise<Handler>) => from(load)('default');

export const HANDLERS: Record<string, () => Promise<Handler>> = {
  '': only(() => import('./ui.ts')),
  demo: only(() => import('./demo.ts')),
  audit: only(() => import('./audit.ts')),
  'tokens list': only(() => import('./tokens.ts')),
  'tokens create': tokenWrites('create'),
  'tokens revoke': tokenWrites('revoke'),
  'tokens prune': tokenWrites('prune'),
  'csr list': csr('list'),
  'csr show': csr('show'),
  'csr approve': csr('approve'),
  'csr deny': csr('deny'),
  'csr prune': csr('prune'),
  'accounts list': accounts('list'),
  'accounts revoke': accounts('revoke'),
  'accounts contain': accounts('contain'),
  'accounts prune': accounts('prune'),
  'who-can': only(() => import('./who-can.ts')),
  rights: only(() => import('./rights.ts')),
  graph: only(() => import('./graph.ts')),
  paths: only(() => import('./paths.ts')),
  'what-if': only(() => import('./what-if.ts')),
  explain: only(() => import('./explain.ts')),
  'webhooks list': webhooks('list'),
  'webhooks match': webhooks('match'),
  'webhooks try': only(() => import('./webhooks-try.ts')),
  'webhooks fail-open': webhooks('failOpen'),
  'webhooks restore': webhooks('restore'),
  join: only(() => import('./join.ts')),
  kubelets: only(() => import('./kubelets.ts')),
  whoami: only(() => import('./whoami.ts')),
  snapshot: only(() => import('./snapshot.ts')),
  diff: only(() => import('./diff.ts')),
  rbac: only(() => import('./rbac.ts')),
  completion: only(() => import('./completion.ts')),
};
