// Runs queries.ts on a snapshot of the cluster, bundled as the product is: from source, every closure costs more.
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {build} from 'esbuild';
import {BUNDLING} from '../scripts/bundling.ts';
import {type Bench, costOf} from './programs.ts';

export async function inMemory(bench: Bench): Promise<void> {
  const {workspace, gatehouse, runs} = bench;
  const [snapshot, outfile] = [join(workspace.folder, 'snapshot.json'), join(workspace.folder, 'queries.mjs')];
  await costOf(bench, [gatehouse, 'snapshot', snapshot]);
  await build({...BUNDLING, entryPoints: [fileURLToPath(new URL('queries.ts', import.meta.url))], outfile});
  const ending = await workspace.run(process.execPath, ['--expose-gc', outfile, snapshot, String(runs)], {
    stdio: ['ignore', 'inherit', 'inherit'],
  }).ended;
  if (ending !== 0) throw new Error(`the in-memory queries ended with ${ending}`);
}
