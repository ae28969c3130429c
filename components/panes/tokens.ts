import {succeeded} from '../../src/core/plan.ts';
import {itemsOf} from '../../src/core/state.ts';
import {revokingTokens} from '../../src/domain/incident/second-look.ts';
import type {TokenRow} from '../../src/domain/tokens/listing.ts';
import {pruneTokensPlan} from '../../src/domain/tokens/revoke.ts';
import {idOf} from '../../src/domain/tokens/status.ts';
import {LIFE_BAR, TTL_COLUMN, tokensListing} from '../../src/domain/tokens/view.ts';
import {keyOf} from '../../src/kube/ref.ts';
import {tokenIdOfUser} from '../../src/kube/token-rules.ts';
import {shellWord} from '../../src/text/safe.ts';
import {type KeyContext, type ListScreen, needsRow, type Pane} from '../state/screen.ts';
import {csrScreen} from './csrs.ts';
import {traceKey, traceScreen} from './incident.ts';
import {showJoin} from './join.ts';
import {runNamed} from './queries.ts';

async function revoke({ui, rows}: KeyContext<TokenRow>): Promise<void> {
  const outcomes = await ui.write(revokingTokens(rows.map(({token}) => keyOf(token))));
  const [id, ...others] = rows.map(({token}) => idOf(token));
  const boughtAny = itemsOf(ui.session.state().csrs).some(csr => csr.certificate && tokenIdOfUser(csr.username) === id);
  // Its row is gone now, and with it the key that leads to what survives.
  if (id && others.length === 0 && boughtAny && outcomes.some(succeeded)) ui.open(traceScreen({is: 'token', name: id}));
}

const listing = tokensListing({withHistory: true});
/** A bar is for the eye, so the command's table has none. */
const columns = listing.format.columns.flatMap(column => (column === TTL_COLUMN ? [column, LIFE_BAR] : [column]));

const screen: ListScreen<TokenRow> = {
  title: 'bootstrap tokens',
  listing: {...listing, format: {...listing.format, columns}},
  detailTitle: ({token}) => `Token ${idOf(token)}`,
  onEnter: ({token}, ui) =>
    ui.open(csrScreen(`requests by ${idOf(token)}`, ({username}) => tokenIdOfUser(username) === idOf(token))),
  keys: [
    {keys: ['r'], label: 'Revoke the token', hint: 'revoke', writes: true, whyNot: needsRow, run: revoke},
    traceKey(({token}) => ({is: 'token', name: idOf(token)})),
    {
      keys: ['J'],
      label: 'Follow it in the join pane',
      whyNot: needsRow,
      run: ({ui, row}) => row && showJoin(ui, {tokenId: idOf(row.token)}),
    },
    {
      keys: ['+'],
      label: 'Create a token, and show its join command once',
      hint: 'create',
      writes: true,
      run: ({ui}) =>
        ui.prompt({
          label: 'how long should the new token last?',
          text: '24h',
          onSubmit: ttl => runNamed(ui, `tokens create --ttl ${shellWord(ttl)}`),
        }),
    },
    {
      keys: ['-'],
      label: 'Prune expired tokens',
      hint: 'prune',
      writes: true,
      run: ({ui}) => ui.write(pruneTokensPlan({})),
    },
  ],
};

export const tokens: Pane = {id: 'tokens', open: () => screen};
