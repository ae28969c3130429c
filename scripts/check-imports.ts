// Checks the direction of imports between folders. docs/architecture.md gives the reasons.
import {readdirSync, readFileSync} from 'node:fs';
import {posix} from 'node:path';
import ts from 'typescript';

const SUBJECTS = ['tokens', 'csr', 'accounts', 'admission', 'join', 'kubelet', 'identity'];
const ENGINES = ['model', 'text', 'rbac', 'escalation'];
const PURE = [...ENGINES, ...SUBJECTS, 'audit', 'explain'];

const MAY_IMPORT: Record<string, string[]> = {
  model: [],
  text: ['model'],
  rbac: ['model', 'text'],
  escalation: ['model', 'text', 'rbac'],
  ...Object.fromEntries(SUBJECTS.map(subject => [subject, ENGINES])),
  tokens: [...ENGINES, 'csr'],
  join: [...ENGINES, 'tokens', 'csr', 'admission'],
  audit: [...ENGINES, ...SUBJECTS],
  explain: [...ENGINES, ...SUBJECTS, 'audit'],
  cluster: ['model'],
  actions: ['model', 'cluster'],
  demo: ['model', 'cluster', 'rbac', 'text'],
  components: PURE,
  commands: [...PURE, 'cluster', 'actions', 'demo'],
};

const UI_LIBRARY = /^(ink|react)(\/|$)/;
const IO_MODULE = /^node:(fs|child_process|https?|net|tls|dns)(\/|$)/;

const folderOf = (path: string): string => path.replace(/^src\//, '').split('/')[0] ?? '';

function problemWith(file: string, specifier: string): string | undefined {
  const from = folderOf(file);
  if (UI_LIBRARY.test(specifier) && from !== 'components') return 'only components/ may load Ink or React';
  // node:net also holds the pure address parsers.
  if (IO_MODULE.test(specifier) && specifier !== 'node:net' && PURE.includes(from)) return `${from} does no I/O`;
  if (!specifier.startsWith('.')) return undefined;
  const to = folderOf(posix.join(posix.dirname(file), specifier));
  if (to === from || to === 'package.json' || MAY_IMPORT[from]?.includes(to)) return undefined;
  if (to !== 'components') return `${from} may not import ${to}`;
  return file === 'commands/ui.ts' ? undefined : 'only commands/ui.ts reaches components/';
}

function cycleFrom(path: string[]): string[] | undefined {
  for (const next of MAY_IMPORT[path.at(-1) ?? ''] ?? []) {
    const cycle = path.includes(next) ? [...path, next] : cycleFrom([...path, next]);
    if (cycle) return cycle;
  }
  return undefined;
}

const files = ['src', 'commands', 'components'].flatMap(top =>
  readdirSync(top, {recursive: true, encoding: 'utf8'})
    .filter(name => /\.tsx?$/.test(name))
    .map(name => posix.join(top, name.replaceAll('\\', '/'))),
);

const problems = files.flatMap(file => {
  if (!MAY_IMPORT[folderOf(file)]) return `${file}: add its folder to scripts/check-imports.ts`;
  return ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles.flatMap(({fileName}) => {
    const problem = problemWith(file, fileName);
    return problem ? `${file} imports ${fileName}: ${problem}` : [];
  });
});

// Every import follows the table, so there is no cycle between folders unless the table has one.
const cycle = Object.keys(MAY_IMPORT)
  .map(folder => cycleFrom([folder]))
  .find(Boolean);
if (cycle) problems.push(`scripts/check-imports.ts allows a cycle: ${cycle.join(' -> ')}`);

console.log(problems.join('\n') || `Checked the imports of ${files.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
