// One search, backwards from cluster-admin, serves every subject.
import {type Identity, requestText} from '../model/access.ts';
import {append, perObject, unique} from '../model/collections.ts';
import {derive} from '../model/derive.ts';
import type {Binding, Subject, TokenSecret} from '../model/objects.ts';
import {type Ref, refOf} from '../model/ref.ts';
import {itemsOf, type Slice, type State, sliceOf} from '../model/state.ts';
import {authenticates} from '../model/token-rules.ts';
import {each, finish, type Work} from '../model/work.ts';
import {principals, RBAC_KINDS} from '../rbac/grants.ts';
import type {Held} from './holder.ts';
import {inventoryOf} from './inventory.ts';
import {ADMIN, isImagined, type Move, type Place} from './moves.ts';
import {Places} from './places.ts';
import {TECHNIQUES} from './techniques.ts';

export const PATH_KINDS = [
  ...RBAC_KINDS,
  'namespaces',
  'accounts',
  'accountTokens',
  'bootstrapTokens',
  'pods',
  'nodes',
  'awsAuth',
  'version',
] as const;

export type PathStep = {
  technique: string;
  permission: string;
  /** The bindings that give the permission: two or more when it is split. */
  bindings: Ref<Binding['kind']>[];
  /** The group through which it is held. */
  memberOf?: string;
  through?: string;
  becomes: string;
  caveat?: string;
};

export type Chain = {steps: PathStep[]; bindings: Binding[]};

const costOf = (move: Move): number => (move.technique ? 1 : 0);

const heldText = ({right, names, namespace}: Held): string =>
  `${requestText({...right, name: names?.join('", "'), namespace})}${namespace ? '' : ' cluster-wide'}`;

const reaches = (place: Place): boolean => place.distance < Number.POSITIVE_INFINITY;

/** Of the moves that stay on a shortest chain, the first that nothing can stop, else the first. */
function bestMove(place: Place): Move {
  if (!place.best) {
    const shortest = (place.moves ?? []).filter(move => move.to.distance + costOf(move) === place.distance);
    place.best = shortest.find(move => !move.caveat) ?? shortest[0];
  }
  return place.best as Move;
}

const MOVES_PER_STEP = 1000;

/** Takes in new starting places and all that they lead to. Distances already known cannot change. */
function* explore(starts: Place[]): Work<void> {
  const fresh = new Set(starts.filter(({moves}) => !moves));
  const incoming = new Map<Place, {from: Place; move: Move}[]>();
  const improved: Place[] = [];
  const relax = (from: Place, move: Move): void => {
    const distance = move.to.distance + costOf(move);
    if (distance >= from.distance) return;
    from.distance = distance;
    improved.push(from);
  };
  let effort = 0;
  const isDue = (more: number): boolean => {
    effort = effort + more < MOVES_PER_STEP ? effort + more : 0;
    return effort === 0;
  };
  // Both lists grow while they are walked.
  for (const from of fresh) {
    const moves = from.expand();
    from.moves = Array.isArray(moves) ? moves : yield* moves;
    for (const move of from.moves) {
      if (!move.to.moves) fresh.add(move.to);
      append(incoming, move.to, {from, move});
      relax(from, move);
      if (isDue(1)) yield;
    }
    if (isDue(10)) yield;
  }
  yield* each(
    improved,
    place => {
      for (const {from, move} of incoming.get(place) ?? []) relax(from, move);
    },
    1000,
  );
}

export class Search {
  constructor(readonly places: Places) {}

  chainFrom(start: Place): Chain | undefined {
    if (!start.moves) finish(explore([start]));
    if (!reaches(start)) return undefined;
    const chain: Chain = {steps: [], bindings: []};
    let memberOf: string | undefined;
    for (let place = start; place !== ADMIN; ) {
      const moves = [bestMove(place)];
      const [{technique, uses = [], given}] = moves as [Move];
      for (place = (moves[0] as Move).to; place.label === undefined; place = (moves.at(-1) as Move).to)
        moves.push(bestMove(place));
      if (!technique) {
        memberOf = place.label;
        continue;
      }
      const bindings = unique(uses.map(({binding}) => binding)).filter(binding => !isImagined(binding));
      const joined = (part: 'through' | 'caveat'): string | undefined =>
        moves.flatMap(move => move[part] ?? []).join('; ') || undefined;
      chain.bindings.push(...bindings);
      chain.steps.push({
        technique: technique.id,
        permission:
          given ??
          (technique.id === 'wildcard'
            ? 'every verb (*) on every resource (*) cluster-wide'
            : uses.map(heldText).join(' + ')),
        bindings: bindings.map(refOf),
        memberOf,
        through: joined('through'),
        becomes: place.label,
        caveat: joined('caveat'),
      });
      memberOf = undefined;
    }
    return chain;
  }

  readonly chainOf = (subject: Subject): Chain | undefined => this.chainFrom(this.places.subject(subject));

  readonly chainOfIdentity = (identity: Identity): Chain | undefined =>
    this.chainFrom(this.places.identity('', identity));

  reachesAdmin(subject: Subject): boolean {
    const place = this.places.subject(subject);
    if (!place.moves) finish(explore([place]));
    return reaches(place);
  }

  /** How many of these subjects would no longer reach cluster-admin if this binding were gone. */
  *cutBy(binding: Binding, subjects: Subject[]): Work<number> {
    const usesIt = ({uses}: Move): boolean => uses?.some(held => held.binding === binding) ?? false;
    const depends = (place: Place): boolean =>
      place !== ADMIN && (usesIt(bestMove(place)) || depends(bestMove(place).to));
    const starts = subjects.map(subject => this.places.subject(subject));
    // Only a place whose shortest chain uses the binding is in doubt, so the rest of the graph is never walked.
    const doubtful = new Set(starts);
    const waiting = new Map<Place, Place[]>();
    const survivors = new Set<Place>();
    yield* each(doubtful, place => {
      const ways = (place.moves ?? []).filter(move => reaches(move.to) && !usesIt(move));
      if (ways.some(({to}) => !depends(to))) survivors.add(place);
      else
        for (const {to} of ways) {
          append(waiting, to, place);
          doubtful.add(to);
        }
    });
    yield* each(survivors, place => {
      for (const from of waiting.get(place) ?? []) survivors.add(from);
    });
    return starts.filter(place => !survivors.has(place)).length;
  }
}

const searchFor = derive(PATH_KINDS, function* (state) {
  const places = new Places(state, yield* inventoryOf(state), TECHNIQUES);
  const starts: Place[] = [];
  yield* each((yield* principals.work(state)).values(), ({subject}) => starts.push(places.subject(subject)), 1000);
  yield* explore(starts);
  return new Search(places);
});

const workingSlices = perObject((_: Slice<TokenSecret>) => new Map<number, Slice<TokenSecret>>());

/** Keeps the clock out of the cache: the search is redone only when a token runs out. */
function withWorkingTokens(state: State, now: number): State {
  const working = itemsOf(state.bootstrapTokens).filter(token => authenticates(token, now));
  const slices = workingSlices(state.bootstrapTokens);
  const bootstrapTokens = slices.get(working.length) ?? sliceOf(working);
  slices.set(working.length, bootstrapTokens);
  return {...state, bootstrapTokens};
}

export const searching = (state: State, now: number): Work<Search> => searchFor.work(withWorkingTokens(state, now));

export const searchOf = (state: State, now: number): Search => searchFor(withWorkingTokens(state, now));
