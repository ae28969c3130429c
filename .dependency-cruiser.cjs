// What may import what. docs/architecture.md gives the reasons.

const SUBJECTS = [
  'rbac',
  'cloud',
  'distributions',
  'guard',
  'escalation',
  'activity',
  'csr',
  'tokens',
  'admission',
  'accounts',
  'join',
  'kubelet',
  'identity',
  'grants',
  'people',
  'incident',
  'expiry',
  'history',
  'audit',
  'changes',
  'review',
  'explain',
  'fix',
];

/** Each layer imports only those before it. */
const LAYERS = [
  'src/library-types.ts',
  'src/util/',
  'src/kube/',
  'src/core/',
  'src/text/',
  ...SUBJECTS.map(subject => `src/domain/${subject}/`),
  'src/sources/',
  'src/writes/',
  'src/app/',
  'src/reports/',
  'src/demo/',
  'src/index.ts',
  'components/',
  'commands/',
];

const startingWith = paths => paths.map(path => `^${path}`);

const DOMAIN = '^src/domain/';
const VIEW = '^src/domain/[^/]+/view(\\.ts$|/)';
const LAYOUT = '^src/text/(?!(time|words|commands|safe|yaml|flag-words)\\.ts$)';
/** node:net is left out, since it also holds the pure address parsers. */
const IO_MODULE = '^(node:)?(fs|child_process|worker_threads|https?|tls|dns)(/|$)';

const layerRules = LAYERS.slice(0, -1).map((layer, at) => ({
  name: 'only-earlier-layers',
  severity: 'error',
  from: {path: `^${layer}`},
  to: {path: startingWith(LAYERS.slice(at + 1))},
}));

module.exports = {
  forbidden: [
    ...layerRules,
    {
      name: 'folder-is-not-in-the-list-of-layers',
      severity: 'error',
      from: {},
      to: {path: '^src/', pathNot: startingWith(LAYERS)},
    },
    {name: 'no-cycles', severity: 'error', from: {}, to: {circular: true}},
    {
      name: 'no-io-in-pure-layers',
      severity: 'error',
      from: {path: '^src/(util|kube|core|text|domain|reports)/'},
      to: {path: IO_MODULE},
    },
    {
      name: 'no-session-or-timer-in-the-domain',
      severity: 'error',
      from: {path: DOMAIN},
      to: {path: ['^src/core/session\\.ts$', '^(node:)?timers(/|$)']},
    },
    {
      name: 'no-layout-outside-a-view',
      severity: 'error',
      from: {path: DOMAIN, pathNot: VIEW},
      to: {path: [LAYOUT, VIEW]},
    },
    {
      name: 'ui-reads-and-writes-through-app',
      severity: 'error',
      from: {path: '^components/'},
      to: {path: '^src/(sources|writes|demo)/'},
    },
    {
      name: 'only-components-import-ink',
      severity: 'error',
      from: {pathNot: '^components/'},
      to: {path: '^node_modules/(@types/)?(ink|react)/'},
    },
    {
      name: 'only-open-ui-loads-the-screen',
      severity: 'error',
      from: {pathNot: ['^components/', '^commands/cli/open-ui\\.ts$']},
      to: {path: '^components/(views|terminal)/'},
    },
  ],
  options: {
    // Imports of types count too, since a reader has to follow them all the same.
    tsPreCompilationDeps: true,
    doNotFollow: {path: 'node_modules'},
    skipAnalysisNotInRules: true,
    moduleSystems: ['es6'],
    enhancedResolveOptions: {exportsFields: ['exports'], conditionNames: ['import', 'node', 'default']},
  },
};
