// five-requests.js SETTINGS: the requests that `tokens` makes, and nothing else. No Node program can do them in less.
import {readFileSync} from 'node:fs';
import {get} from 'node:https';
import {json} from 'node:stream/consumers';
import {createSecureContext} from 'node:tls';

const {server, ...keys} = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const secureContext = createSecureContext(keys);
const TOKENS = 'fieldSelector=type=bootstrap.kubernetes.io/token';
const REQUESTS = [
  ['/apis/rbac.authorization.k8s.io/v1/clusterroles'],
  ['/apis/rbac.authorization.k8s.io/v1/clusterrolebindings'],
  [`/api/v1/namespaces/kube-system/secrets?${TOKENS}`],
  [`/api/v1/secrets?${TOKENS},metadata.namespace!=kube-system&resourceVersion=0`],
  [
    `/api/v1/namespaces/kube-system/secrets?${TOKENS.replace('type=', 'type!=')}&includeObject=None`,
    'application/json;as=Table;g=meta.k8s.io;v=v1',
  ],
];

for (const [path, accept = 'application/json'] of REQUESTS)
  get(server + path, {secureContext, agent: false, headers: {accept}}, reply => {
    if (reply.statusCode !== 200) process.exit(1);
    void json(reply);
  });
