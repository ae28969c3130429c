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
import {ADMIN, isImagined, type Move, type Place, Places} from './places.ts';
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

export class Search {
  private readonly distances = new Map<Place, number>([[ADMIN, 0]]);
  private readonly incoming = new Map<Place, {from: Place; move: Move}[]>();
  private readonly seen = new Set<Place>([ADMIN]);

  constructor(readonly places: Places) {}

  /** Takes in new starting places and all that they lead to. Distances already known cannot change. */
  *explore(starts: Iterable<Place>): Work<void> {
    const fresh: Place[] = [];
    const discover = (place: Place): void => {
      if (!this.seen.has(place)) fresh.push(place);
      this.seen.add(place);
    };
    for (const place of starts) discover(place);
    const improved: Place[] = [];
    const relax = (from: Place, move: Move): void => {
      const distance = this.distance(move.to) + costOf(move);
      if (distance >= this.distance(from)) return;
      this.distances.set(from, distance);
      improved.push(from);
    };
    // Both lists grow while they are walked.
    yield* each(
      fresh,
      from => {
        for (const move of from.moves()) {
          append(this.incoming, move.to, {from, move});
          discover(move.to);
          relax(from, move);
        }
      },
      50,
    );
    yield* each(improved, place => {
      for (const {from, move} of this.incoming.get(place) ?? []) relax(from, move);
    });
  }

  private distance(place: Place): number {
    return this.distances.get(place) ?? Number.POSITIVE_INFINITY;
  }

  /** Of the moves that stay on a shortest chain, the first that nothing can stop, else the first. */
  private readonly bestMove = perObject((place: Place): Move => {
    const shortest = place.moves().filter(move => this.distance(move.to) + costOf(move) === this.distance(place));
    return (shortest.find(move => !move.caveat) ?? shortest[0]) as Move;
  });

  chainFrom(start: Place): Chain | undefined {
    if (!this.seen.has(start)) finish(this.explore([start]));
    if (!this.distances.has(start)) return undefined;
    const chain: Chain = {steps: [], bindings: []};
    let memberOf: string | undefined;
    for (let place = start; place !== ADMIN; ) {
      const moves = [this.bestMove(place)];
      const [{technique, uses = [], given}] = moves as [Move];
      for (place = (moves[0] as Move).to; place.label === undefined; place = (moves.at(-1) as Move).to)
        moves.push(this.bestMove(place));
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
        permission: given ?? uses.map(heldText).join(' + '),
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
    if (!this.seen.has(place)) finish(this.explore([place]));
    return this.distances.has(place);
  }

  /** The places that would still reach cluster-admin if this binding were gone. */
  *survivorsWithout(binding: Binding): Work<Set<Place>> {
    const reached = new Set([ADMIN]);
    yield* each(reached, place => {
      for (const {from, move} of this.incoming.get(place) ?? [])
        if (!move.uses?.some(held => held.binding === binding)) reached.add(from);
    });
    return reached;
  }
}

const searchFor = derive(PATH_KINDS, function* (state) {
  const places = new Places(state, TECHNIQUES);
  const starts: Place[] = [];
  yield* each((yield* principals.work(state)).values(), ({subject}) => starts.push(places.subject(subject)), 1000);
  const search = new Search(places);
  yield* search.explore(starts);
  return search;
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
