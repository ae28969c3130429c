// Lets `npm test` and `npm run demo` work on a fresh clone. Plain JavaScript, because nothing is installed yet.
import {spawnSync} from 'node:child_process';
import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const readJson = path => JSON.parse(readFileSync(join(root, path), 'utf8'));

const {packages} = readJson('package-lock.json');
const isCurrent = folder =>
  existsSync(join(root, folder, 'package.json')) &&
  readJson(join(folder, 'package.json')).version === packages[folder].version;

if (!Object.keys(packages[''].devDependencies).every(name => isCurrent(`node_modules/${name}`))) {
  console.error('Installing dependencies with npm ci');
  // `npm install -g` passes its global flag on to the scripts that it runs.
  const flags = ['--global=false', '--prefix', '.', '--ignore-scripts', '--include=dev', '--dry-run=false'];
  const {status} = spawnSync('npm', ['ci', ...flags, '--loglevel=error'], {
    cwd: root,
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  if (status !== 0) process.exit(status ?? 1);
}
