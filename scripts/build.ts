// Bundles the two programs into dist/. Loading the libraries from node_modules would triple the start-up time.
import {mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync} from 'node:fs';
import {basename, dirname, join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {build, type Metafile} from 'esbuild';
import {BUNDLING} from './bundling.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const ENTRIES = {gatehouse: 'commands/main.ts', 'kubectl-complete': 'commands/kubectl-complete.ts'};
const KEEP_OLD_CHUNKS = process.argv.includes('--clean') ? 0 : 6 * 60 * 60 * 1000;

function licences({outputs}: Metafile): string {
  const inputs = Object.values(outputs).flatMap(output => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap(input => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders].map(folder => {
    const read = (file: string): string => readFileSync(join(root, folder, file), 'utf8').trim();
    const {name, version, license} = JSON.parse(read('package.json'));
    const files = readdirSync(join(root, folder)).filter(file => /^(licen[cs]e|notice|copying)/i.test(file));
    return [`${name} ${version} (${license ?? 'see below'})`, ...files.map(read)].join('\n\n');
  });
  return `${['gatehouse bundles these libraries.', ...[...new Set(notices)].sort()].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

const {outputFiles, metafile} = await build({
  absWorkingDir: root,
  entryPoints: ENTRIES,
  outdir: dist,
  chunkNames: 'chunks/[name]-[hash]',
  ...BUNDLING,
  splitting: true,
  metafile: true,
  write: false,
}).catch(() => process.exit(1));

// A running gatehouse loads chunks lazily, and another build may be under way. So each file is renamed into place,
// the entries last, and the chunks of earlier builds, whose names hold their hashes, stay for a while.
mkdirSync(join(dist, 'chunks'), {recursive: true});
const staging = mkdtempSync(join(dist, '.staging-'));
function install(path: string, text: string, mode = 0o644): void {
  const staged = join(staging, basename(path));
  writeFileSync(staged, text, {mode});
  renameSync(staged, path);
}

try {
  const chunks = outputFiles.filter(({path}) => dirname(path) !== dist);
  for (const {path, text} of chunks) install(path, text);
  install(join(dist, 'THIRD-PARTY-LICENSES.txt'), licences(metafile));
  for (const {path, text} of outputFiles.filter(file => !chunks.includes(file)))
    install(path, text.startsWith('#!') ? text : `#!/usr/bin/env node\n${text}`, 0o755);
  for (const name of readdirSync(join(dist, 'chunks'))) {
    const path = join(dist, 'chunks', name);
    const age = Date.now() - (statSync(path, {throwIfNoEntry: false})?.mtimeMs ?? 0);
    if (age >= KEEP_OLD_CHUNKS && !chunks.some(chunk => chunk.path === path)) rmSync(path, {force: true});
  }
} finally {
  rmSync(staging, {recursive: true});
}
