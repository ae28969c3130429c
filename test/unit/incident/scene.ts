// A cluster in memory, with the audit log of how its objects came to be.
import {join} from 'node:path';
import {sliceOf} from '../../../src/core/state.ts';
import {HOUR} from '../../../src/text/time.ts';
import {event, folderWith, lines, readLog} from '../../support/audit-log.ts';
import * as make from '../../support/objects.ts';

export const NOW = Date.parse('2030-06-01T12:00:00Z');
export const CI = 'system:serviceaccount:ci:deployer';
export const ME = {username: 'oncall', groups: ['system:authenticated']};

const hoursAgo = (hours: number) => new Date(NOW - hours * HOUR).toISOString();
let uids = 0;

/** The object as it is stored, if it was created that many hours ago. */
export const aged = (hours: number, object) => ({
  ...object,
  metadata: {...object.metadata, uid: `uid-${++uids}`, creationTimestamp: hoursAgo(hours).replace(/\.\d+/, '')},
});

export function logged(hours: number, username: string, verb: string, objectRef, fields = {}) {
  const time = hoursAgo(hours).replace('Z', '000Z');
  const code = verb === 'create' ? 201 : 200;
  return event(username, verb, objectRef, {
    requestReceivedTimestamp: time,
    stageTimestamp: time,
    responseStatus: {code},
    ...fields,
  });
}

export const refTo = ({kind, apiVersion, metadata: {name, namespace}}) => ({
  resource: `${kind.toLowerCase()}s`,
  apiGroup: apiVersion.includes('/') ? apiVersion.split('/')[0] : undefined,
  name,
  namespace,
});

/** Both the stored object and the event of its creation. */
export const madeBy = (username: string, hours: number, object) => [
  aged(hours, object),
  logged(hours, username, 'create', refTo(object)),
];

export const minted = (username: string, hours: number, key: string) => {
  const [namespace, name] = key.split('/');
  const annotations = {
    'authorization.k8s.io/decision': 'allow',
    'authentication.kubernetes.io/issued-credential-id': `JTI=${++uids}`,
  };
  return logged(
    hours,
    username,
    'create',
    {resource: 'serviceaccounts', subresource: 'token', namespace, name},
    {annotations},
  );
};

const EVERYTHING = {verbs: ['*'], apiGroups: ['*'], resources: ['*']};
const STANDING = [
  make.clusterRole('cluster-admin', EVERYTHING, {verbs: ['*'], nonResourceURLs: ['*']}),
  make.clusterRole('edit', make.rule('create,get,delete', 'pods,configmaps')),
  make.clusterRole('view', make.rule('get,list', 'pods')),
  aged(9000, make.account('ci/deployer')),
];

/** `parts` are manifests and audit events, in any order and nesting. */
export async function scene(parts, {me = ME, version = 'v1.34.3'} = {}) {
  const all = [parts].flat(3);
  const events = all.filter(({kind}) => kind === 'Event');
  const paths = events.length > 0 && [join(folderWith({'audit.log': lines(events)}), 'audit.log')];
  return {
    ...make.stateWith(
      STANDING,
      all.filter(({kind}) => kind !== 'Event'),
    ),
    self: sliceOf([{name: 'me', ...me, knownFrom: 'server', credential: {kind: 'client certificate'}}]),
    version: sliceOf([{name: 'server', gitVersion: version}]),
    log: paths ? sliceOf([await readLog({paths, filter: {keepWrites: true}})]) : sliceOf([], {is: 'absent'}),
  };
}
