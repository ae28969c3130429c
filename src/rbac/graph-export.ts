// Names appear only inside quoted labels; node ids are ours.
import {unique} from '../model/collections.ts';
import {aggregatedFrom} from '../model/overlay.ts';
import {type Ref, refText} from '../model/ref.ts';
import type {State} from '../model/state.ts';
import {dotString, mermaidString} from '../text/safe.ts';
import {accountIsMissing, findRole, roleIsMissing, roleRefOf} from './grants.ts';
import type {Edge} from './graph.ts';

type Shape = 'subject' | 'binding' | 'role';
type Drawing = {
  nodes: {id: string; label: string; shape: Shape}[];
  arrows: [from: string, to: string, aggregated?: true][];
};

function draw(state: State, edges: Edge[]): Drawing {
  const nodes = new Map<string, Drawing['nodes'][number]>();
  const idOf = (ref: Ref, shape: Shape, missing = false): string => {
    const label = `${refText(ref)}${missing ? ' [missing]' : ''}`;
    const node = nodes.get(label) ?? {id: `n${nodes.size}`, label, shape};
    nodes.set(label, node);
    return node.id;
  };
  const arrows: Drawing['arrows'] = edges.map(({subject, binding}) => [
    idOf(subject, 'subject', accountIsMissing(state, subject)),
    idOf(binding, 'binding'),
  ]);
  const bindings = unique(edges.map(({binding}) => binding));
  for (const binding of bindings)
    arrows.push([idOf(binding, 'binding'), idOf(roleRefOf(binding), 'role', roleIsMissing(state, binding))]);
  for (const role of unique(bindings.flatMap(binding => findRole(state, roleRefOf(binding)) ?? []))) {
    for (const source of aggregatedFrom(role, state.clusterRoles.items))
      arrows.push([idOf(role, 'role'), idOf(source, 'role'), true]);
  }
  return {nodes: [...nodes.values()], arrows};
}

export function dot(state: State, edges: Edge[]): string {
  const {nodes, arrows} = draw(state, edges);
  const shapes = {subject: 'ellipse', binding: 'box', role: 'note'};
  return [
    'digraph access {',
    '  rankdir=LR;',
    ...nodes.map(({id, label, shape}) => `  ${id} [label=${dotString(label)}, shape=${shapes[shape]}];`),
    ...arrows.map(
      ([from, to, aggregated]) => `  ${from} -> ${to}${aggregated ? ' [style=dashed, label="aggregates"]' : ''};`,
    ),
    '}\n',
  ].join('\n');
}

export function mermaid(state: State, edges: Edge[]): string {
  const {nodes, arrows} = draw(state, edges);
  const brackets = {subject: ['([', '])'], binding: ['[', ']'], role: ['[[', ']]']};
  return [
    'flowchart LR',
    ...nodes.map(({id, label, shape}) => `  ${id}${brackets[shape].join(mermaidString(label))}`),
    ...arrows.map(([from, to, aggregated]) => `  ${from} ${aggregated ? '-. aggregates .->' : '-->'} ${to}`),
    '',
  ].join('\n');
}
