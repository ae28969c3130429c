// Queries on a State that is already loaded. Each run gets new objects, so that nothing is cached from the last one.
import 'reflect-metadata';
import {Pkcs10CertificateRequest, SubjectAlternativeNameExtension} from '@peculiar/x509';
import {liveSession} from '../src/actions/live-session.ts';
import {matchListing} from '../src/admission/match-listing.ts';
import {diffListing} from '../src/audit/diff.ts';
import {auditListing} from '../src/audit/listing.ts';
import {auditing, kindsFor, RBAC_RULES} from '../src/audit/run.ts';
import {fixedSession} from '../src/cluster/offline.ts';
import {csrListing} from '../src/csr/listing.ts';
import {roleBinding} from '../src/demo/manifests.ts';
import {pathsListing} from '../src/escalation/paths.ts';
import {withObjects, withoutObjects} from '../src/model/overlay.ts';
import {answering, type Query} from '../src/model/query.ts';
import {refOf} from '../src/model/ref.ts';
import {answer} from '../src/model/session.ts';
import {itemsOf, type State} from '../src/model/state.ts';
import {whoCan} from '../src/rbac/who-can.ts';
import {namespaceName, times, webhookConfigurations} from './population.ts';
import type {Bench} from './programs.ts';
import {interleaved, median, report} from './report.ts';

type Timing = {ms: number; longestStep: number};
type Baseline = {name: string; run(): unknown};
type Case = {
  measure: string;
  state: State;
  query(): Query<unknown>;
  baseline: Baseline;
  target: {value?: number; ratio?: number};
  /** The UI runs it between key presses, so its longest step is reported too. */
  stepped?: string;
  /** Asked first and not timed, which leaves its indexes in place. */
  earlier?: Query<unknown>;
};

const HOOKS = 500;
const CHANGED = 100;
const LONGEST_STEP = 50;

function timed(query: Query<unknown>, state: State): Timing {
  const work = answering(query, state, Date.now());
  const began = performance.now();
  let longestStep = 0;
  for (let done = false; !done; ) {
    const stepBegan = performance.now();
    done = work.next().done ?? false;
    longestStep = Math.max(longestStep, performance.now() - stepBegan);
  }
  return {ms: performance.now() - began, longestStep};
}

/** The least that any tool does with the same objects. */
function parsing(what: string, state: State, kinds: (keyof State)[]): Baseline {
  const text = JSON.stringify(kinds.map(kind => [...state[kind].items.values()]));
  return {name: `\`JSON.parse\` of the ${what}`, run: () => JSON.parse(text)};
}

const libraryParse = (state: State): Baseline => ({
  name: '@peculiar/x509, parse only',
  run: () =>
    itemsOf(state.csrs).map(({request}) => {
      const parsed = new Pkcs10CertificateRequest(Buffer.from(request, 'base64').toString());
      return [
        parsed.subject,
        parsed.publicKey.algorithm,
        parsed.getExtension(SubjectAlternativeNameExtension as never),
      ];
    }),
});

async function casesFor(bench: Bench): Promise<Case[]> {
  const session = liveSession({kubeconfig: bench.plane.kubeconfig, env: {}, readOnly: true});
  try {
    const who = whoCan({verb: 'get', target: 'secrets'});
    const diff = diffListing(state => ({state, now: Date.now()}));
    for (const query of [auditListing(), who, pathsListing(), csrListing(), diff] as Query<unknown>[])
      await answer(session, query);
    const state = session.state();
    const hooked = withObjects(state, webhookConfigurations(HOOKS));
    const request = {verb: 'create', target: 'pods', namespace: namespaceName(1)};
    const match = await matchListing(fixedSession(hooked, session), request, false);
    const changed = withObjects(
      withoutObjects(state, itemsOf(state.roleBindings).slice(-CHANGED).map(refOf)),
      times(CHANGED, at => roleBinding(`${namespaceName(at)}/added`, 'edit', `User/newcomer-${at}`)),
    );
    const rbac = parsing('RBAC objects', state, ['roles', 'clusterRoles', 'roleBindings', 'clusterRoleBindings']);
    const rules: Query<unknown> = {...kindsFor(RBAC_RULES), run: (given, now) => auditing(RBAC_RULES, given, now)};
    const sinceBefore = (): Query<unknown> => {
      const before = {state: structuredClone(state), now: Date.now()};
      return diffListing(() => before);
    };
    return [
      {measure: 'who-can, first question', state, query: () => who, baseline: rbac, target: {value: 50}},
      {
        measure: 'who-can, later question',
        state,
        query: () => who,
        earlier: whoCan({verb: 'create', target: 'pods'}),
        baseline: rbac,
        target: {value: 50},
      },
      {measure: 'all paths', state, query: pathsListing, baseline: rbac, target: {value: 2000}, stepped: 'all paths'},
      {
        measure: 'the RBAC rules',
        state,
        query: () => rules,
        baseline: rbac,
        target: {value: 3000},
        stepped: 'the RBAC rules',
      },
      {
        measure: `diff of ${2 * CHANGED} changed bindings`,
        state: changed,
        query: sinceBefore,
        baseline: rbac,
        target: {value: 3000},
        stepped: 'diff',
      },
      {
        measure: `judging ${state.csrs.items.size} CSRs`,
        state,
        query: csrListing,
        baseline: libraryParse(state),
        target: {ratio: 1.2},
        stepped: 'judging CSRs',
      },
      {
        measure: `matching ${HOOKS} hooks`,
        state: hooked,
        query: () => match,
        baseline: parsing('hooks', hooked, ['mutatingWebhooks', 'validatingWebhooks']),
        target: {value: 20},
      },
    ];
  } finally {
    session.close();
  }
}

export async function inMemory(bench: Bench): Promise<void> {
  for (const {measure, state, query, baseline, target, stepped, earlier} of await casesFor(bench)) {
    const {own, bare} = await interleaved(bench.runs, {
      own() {
        const [asked, fresh] = [query(), structuredClone(state)];
        if (earlier) timed(earlier, fresh);
        // The garbage of copying is not the query's.
        globalThis.gc?.();
        return timed(asked, fresh);
      },
      bare(): Timing {
        const began = performance.now();
        baseline.run();
        const ms = performance.now() - began;
        return {ms, longestStep: ms};
      },
    });
    const value = median(own.map(({ms}) => ms));
    const beside = {name: baseline.name, value: median(bare.map(({ms}) => ms))};
    report({measure: `In memory: ${measure}`, unit: 'ms', value, baseline: beside, target});
    if (stepped)
      report({
        measure: `Longest step between yields: ${stepped}`,
        unit: 'ms',
        value: median(own.map(({longestStep}) => longestStep)),
        baseline: {name: 'the whole query', value},
        target: {value: LONGEST_STEP},
      });
  }
}
