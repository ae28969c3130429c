import {focusedGraph} from '../../components/panes/bindings.ts';
import {completeSubject} from '../../components/panes/completions.ts';
import {incompleteOf, mapQuery} from '../../src/core/query.ts';
import {output} from '../../src/core/schema.ts';
import type {Session} from '../../src/core/session.ts';
import {answer} from '../../src/core/session.ts';
import {withCloud} from '../../src/domain/cloud/queries.ts';
import {bySubject, type Focus, graphEdges, graphItems} from '../../src/domain/rbac/graph.ts';
import {graphSchema} from '../../src/domain/rbac/schema.ts';
import {subjectTree} from '../../src/domain/rbac/view/graph.ts';
import {dot, mermaid} from '../../src/reports/graph.ts';
import {wholeGraph} from '../../src/reports/graph-lines.ts';
import {dim} from '../../src/text/line.ts';
import {treeLines} from '../../src/text/tree.ts';
import {count} from '../../src/text/words.ts';
import {when} from '../../src/util/collections.ts';
import {subjectIn} from '../cli/arguments.ts';
import {command} from '../cli/command.ts';
import {ALL_FLAG} from '../cli/flags.ts';
import {respond} from '../cli/respond.ts';
import {widthOf} from '../cli/terminal.ts';

const DRAWINGS = new Map<string | undefined, typeof dot>([
  ['dot', dot],
  ['mermaid', mermaid],
]);

type GraphLine = {args: string[]; flags: {role?: string; namespace?: string; all?: boolean}};

const focusIn = async (session: Session, {args: [typed], flags}: GraphLine): Promise<Focus> => ({
  subject: typed === undefined ? undefined : await subjectIn(session, typed),
  role: flags.role,
  namespace: flags.namespace,
  defaults: flags.all,
});

export default command({
  name: 'graph',
  args: '[SUBJECT]',
  summary: 'Draw which subject holds which role, through which binding',
  flags: {role: {value: 'NAME', about: 'Only the bindings of this role'}, ...ALL_FLAG},
  outputs: ['dot', 'mermaid'],
  examples: ['graph -n payments', 'graph --role cluster-admin -o dot'],
  schema: output(graphSchema),
  async run(invocation) {
    const {output} = invocation.flags;
    const drawing = DRAWINGS.get(output);
    const ask = async (session: Session) => {
      const focus = await focusIn(session, invocation);
      const withState = mapQuery(graphEdges(focus), (found, _, state) => ({...found, state}));
      const {value, gaps} = await answer(session, withCloud(withState));
      const {edges, folded} = value;
      const state = {...session.state(), ...value.state};

      const notes = [
        ...when(edges.length === 0 && gaps.length === 0, 'No binding fits.'),
        ...when(folded > 0, `${count(folded, 'grant')} that come with Kubernetes are left out; --all shows them.`),
        ...when(
          !output && edges.length > 0,
          '! marks a dangerous role, and ? something that is missing. -o wide shows the rules.',
        ),
      ];
      return {
        drawn: drawing?.(state, edges),
        items: () => graphItems(state, edges),
        lines: () =>
          output === 'wide'
            ? bySubject(edges).flatMap(({subject, bindings}) => treeLines(subjectTree(state, subject, bindings)))
            : wholeGraph({state}, bySubject(edges), widthOf(invocation.stdout)),
        notes: notes.map(note => [dim(note)]),
        incomplete: incompleteOf(gaps),
      };
    };
    return respond(invocation, ask, drawing && (replies => replies.map(({value}) => value?.drawn ?? '').join('')));
  },
  async open(ui, line) {
    const focus = await ui.wait('Looking it up', focusIn(ui.session, line));
    return focus && ui.open(focusedGraph(focus));
  },
  complete: completeSubject,
});
