// npm runs this before it packs the package, which it also does to install from a git URL.
import './ensure-installed.js';
import {spawnSync} from 'node:child_process';
import {existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync} from 'node:fs';
import {join} from 'node:path';

/**
 * To prepare a git dependency npm runs `npm install` in a temporary clone. Under `-g` that links the clone as the
 * global package; npm then unpacks through the link and deletes the clone. An empty folder takes the files instead.
 */
function replaceLinkToClone() {
  const {npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: isInnerInstall} = process.env;
  if (!prefix || isInnerInstall || !process.cwd().includes('git-clone')) return;
  const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'gatehouse');
  if (!existsSync(installed) || !lstatSync(installed).isSymbolicLink()) return;
  if (realpathSync(installed) !== realpathSync('.')) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

const {status} = spawnSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts', '--clean'], {
  stdio: ['ignore', 2, 2],
});
if (status !== 0) process.exit(status ?? 1);
replaceLinkToClone();
