// Edits of aws-auth's mapRoles and mapUsers. Each is a YAML list in a string, whose comments must stay.
import {type Document, isMap, isNode, isScalar, isSeq, type Node, parseDocument, visit, YAMLSeq} from 'yaml';
import {Failure} from '../util/failure.ts';
import {type IamMapping, iamMapping} from './project-config.ts';

type WrittenMapping = {node: Node; mapping: IamMapping};

/** Returns the text as it was unless `edit` says that it changed something. */
function edited(text: string, edit: (entries: WrittenMapping[], list: YAMLSeq, document: Document) => boolean): string {
  const document: Document = parseDocument(text, {uniqueKeys: false});
  const list = document.contents;
  if (document.errors.length > 0 || !isSeq(list)) return text;
  const entries = list.items.filter(isNode).map(node => ({node, mapping: iamMapping(node.toJS(document))}));
  return edit(entries, list, document) ? document.toString({lineWidth: 0, flowCollectionPadding: false}) : text;
}

const joinComments = (...comments: (string | null | undefined)[]): string | undefined =>
  comments.filter(Boolean).join('\n') || undefined;

function commentsIn(node: Node): string | undefined {
  const comments: Node['comment'][] = [];
  visit(node, {Node: (_, part) => void comments.push(part.commentBefore, part.comment)});
  return joinComments(...comments);
}

/** Other entries may refer to an anchor in the node that goes, so they get a copy of its value. */
function copyAnchorsOutOf(leaving: Node, document: Document): void {
  const parts = new Set<Node>();
  visit(leaving, {Node: (_, part) => void parts.add(part)});
  visit(document, {
    Alias(_, alias) {
      const source = alias.resolve(document);
      return source && parts.has(source) ? document.createNode(source.toJS(document)) : undefined;
    },
  });
}

/** An item's comments may be about its neighbours or the whole list, so they stay where the item was. */
function removeItem(list: YAMLSeq, item: Node, document: Document): void {
  copyAnchorsOutOf(item, document);
  const at = list.items.indexOf(item);
  list.items.splice(at, 1);
  const next = list.items[at];
  if (isNode(next)) next.commentBefore = joinComments(commentsIn(item), next.commentBefore);
  else list.comment = joinComments(commentsIn(item), list.comment);
}

function groupsNode({node}: WrittenMapping): unknown {
  return isMap(node) ? node.items.find(({key}) => String(key).toLowerCase() === 'groups')?.value : undefined;
}

export const withoutEntries = (text: string, goes: (mapping: IamMapping) => boolean): string =>
  edited(text, (entries, list, document) => {
    const leaving = entries.filter(({mapping}) => goes(mapping));
    for (const {node} of leaving) removeItem(list, node, document);
    return leaving.length > 0;
  });

export const withoutGroups = (text: string, goes: (mapping: IamMapping, group: string) => boolean): string =>
  edited(text, (entries, _, document) => {
    const affected = entries.filter(({mapping}) => mapping.groups.some(name => goes(mapping, name)));
    for (const entry of affected) {
      const groups = groupsNode(entry);
      if (!isSeq(groups)) continue;
      const leaving = groups.items.filter(isScalar).filter(({value}) => goes(entry.mapping, String(value)));
      for (const item of leaving) removeItem(groups, item, document);
    }
    return affected.length > 0;
  });

/** Adds groups to the entries of one ARN. */
export const withGroups = (text: string, {arn, groups: added}: IamMapping): string =>
  edited(text, (entries, _, document) => {
    const affected = entries.filter(({mapping}) => mapping.arn === arn);
    for (const entry of affected) {
      const groups = groupsNode(entry);
      const missing = added.filter(name => !entry.mapping.groups.includes(name));
      // A list with an anchor is other entries' too.
      if (isSeq(groups) && groups.anchor) copyAnchorsOutOf(groups, document);
      if (isSeq(groups)) groups.items.push(...missing);
      else if (isMap(entry.node)) entry.node.set('groups', [...entry.mapping.groups, ...missing]);
    }
    return affected.length > 0;
  });

export function withEntry(text: string, entry: object): string {
  const document: Document = parseDocument(text, {uniqueKeys: false});
  if (document.errors.length === 0 && document.toJS() === null) document.contents = new YAMLSeq();
  const list = document.contents;
  if (document.errors.length > 0 || !isSeq(list)) throw new Failure('aws-auth is not a YAML list; mend it first', 1);
  // An emptied list was written as [], and should not stay on one line.
  if (list.items.length === 0) list.flow = false;
  list.add(document.createNode(entry));
  return document.toString({lineWidth: 0, flowCollectionPadding: false});
}
