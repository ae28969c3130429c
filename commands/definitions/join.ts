import {showJoin} from '../../components/panes/join.ts';
import {type JoinRequest, joinArgs, settleJoin} from '../../src/app/join.ts';
import {output} from '../../src/core/schema.ts';
import {whyNoCheck} from '../../src/domain/join/check.ts';
import {joinStep} from '../../src/domain/join/schema.ts';
import {joinLines} from '../../src/domain/join/view.ts';
import {tokenIdIn} from '../../src/domain/tokens/revoke.ts';
import type {Line} from '../../src/text/line.ts';
import {command} from '../cli/command.ts';
import {resultOf} from '../cli/output.ts';
import {respond} from '../cli/respond.ts';
import {progress} from '../cli/terminal.ts';

type JoinFlags = {token?: string; node?: string; 'control-plane'?: boolean; 'discovery-token-ca-cert-hash'?: string[]};

const requestIn = (flags: JoinFlags): JoinRequest => ({
  token: flags.token,
  node: flags.node,
  controlPlane: flags['control-plane'],
  pins: flags['discovery-token-ca-cert-hash']?.flatMap(pin => pin.split(',')),
});

export default command({
  name: 'join',
  summary: 'Each step of a node join: does it work now, and the fix',
  flags: {
    token: {value: 'ID', about: 'A token id, or a whole token to really authenticate with'},
    node: {value: 'NAME', about: 'The name of the joining node'},
    'control-plane': {about: 'Also check what a control-plane join needs'},
    'discovery-token-ca-cert-hash': {value: 'PIN', repeats: true, about: 'The CA pin to check'},
  },
  examples: ['join', 'join --token leaked --node worker-99'],
  schema: output(joinStep),
  // A mistyped token is refused before any request.
  check: ({flags: {token}}) => void (token !== undefined && tokenIdIn(token)),
  async open(ui, {flags}) {
    const args = await ui.wait('Looking it up', joinArgs(ui.session, requestIn(flags)));
    return args && showJoin(ui, args);
  },
  run: invocation =>
    respond(invocation, async session => {
      const {flags} = invocation;
      const onWait = (): void => progress(invocation, 'giving the controllers a moment');
      const {listing, found} = await settleJoin(session, requestIn(flags), onWait);
      const {rows} = found.value;
      const unchecked = whyNoCheck(session.state());
      const lines = (): Line[] => {
        if (!unchecked) return joinLines(rows, flags.output === 'wide');
        const known = rows.filter(({status}) => status !== 'unknown');
        if (known.length === 0) return [[`Nothing to check: ${unchecked}.`]];
        return [[`Only the node's requests are checked: ${unchecked}.`], ...joinLines(known, false)];
      };
      return {
        ...resultOf(invocation, listing, found, session),
        table: undefined,
        lines,
        notes: [],
        problem: rows.some(({status}) => status === 'broken'),
      };
    }),
});
