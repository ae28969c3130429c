import {oneCause, type Rule, rule, type Severity} from '../../core/finding.ts';
import {itemsOf} from '../../core/state.ts';
import type {KubeletConfig} from '../../kube/probed.ts';
import {count} from '../../text/words.ts';
import {groupBy} from '../../util/collections.ts';

export type KubeletExposure = {
  id: string;
  cis?: string;
  title: string;
  /** For the overview's row. */
  phrase: string;
  exposes: string;
  fix: string;
  severity(config: KubeletConfig): Severity | undefined;
};

const allowsAll = ({authorizationMode}: KubeletConfig): boolean => authorizationMode === 'AlwaysAllow';
const only =
  (severity: Severity, applies: (config: KubeletConfig) => boolean): KubeletExposure['severity'] =>
  config =>
    applies(config) ? severity : undefined;

/** A kubelet with no certificate of its own writes a self-signed one to pki/kubelet.crt, and reports that path. */
export function servingCertificate(config: KubeletConfig): 'CA-signed' | 'self-signed' | 'from a file' {
  if (config.serverTLSBootstrap) return 'CA-signed';
  return !config.tlsCertFile || config.tlsCertFile.endsWith('/pki/kubelet.crt') ? 'self-signed' : 'from a file';
}

function anonymousSeverity(config: KubeletConfig): Severity | undefined {
  if (!config.anonymous) return undefined;
  return allowsAll(config) ? 'critical' : 'medium';
}

export const EXPOSURES: KubeletExposure[] = [
  {
    id: 'kubelet-anonymous',
    cis: '4.2.1',
    title: 'anonymous access is on',
    phrase: 'Kubelet allows anonymous access',
    exposes: 'it accepts requests with no credential; with AlwaysAllow, anyone can run commands in its pods',
    fix: 'set authentication.anonymous.enabled: false',
    severity: anonymousSeverity,
  },
  {
    id: 'kubelet-always-allow',
    cis: '4.2.2',
    title: 'authorization is AlwaysAllow',
    phrase: 'Kubelet allows every request',
    exposes: 'whoever it authenticates can run commands in its pods',
    fix: 'set authorization.mode: Webhook',
    severity: only('high', allowsAll),
  },
  {
    id: 'kubelet-no-client-ca',
    cis: '4.2.3',
    title: 'it has no client CA',
    phrase: 'Kubelet has no client CA',
    exposes: "it cannot recognise the API server's certificate",
    fix: 'set authentication.x509.clientCAFile',
    severity: only('medium', ({clientCA}) => !clientCA),
  },
  {
    id: 'kubelet-read-only-port',
    cis: '4.2.4',
    title: 'its read-only port is open',
    phrase: 'Kubelet read-only port is open',
    exposes: "anyone who can reach it reads every pod's spec, env values included",
    fix: 'set readOnlyPort: 0',
    severity: only('medium', ({readOnlyPort}) => readOnlyPort > 0),
  },
  {
    id: 'kubelet-no-rotation',
    cis: '4.2.10',
    title: 'certificate rotation is off',
    phrase: 'Kubelet does not renew certificates',
    exposes: 'the node drops out when its certificate expires',
    fix: 'set rotateCertificates: true',
    severity: only('low', ({rotateCertificates}) => !rotateCertificates),
  },
  {
    id: 'kubelet-no-token-auth',
    title: 'webhook authentication is off',
    phrase: 'Kubelet does not accept tokens',
    exposes: 'ServiceAccount tokens are not recognised, so scrapers need a certificate or anonymous access',
    fix: 'set authentication.webhook.enabled: true',
    severity: only('low', ({webhookAuthentication}) => !webhookAuthentication),
  },
  {
    id: 'kubelet-self-signed',
    cis: '4.2.9',
    title: 'its serving certificate is self-signed',
    phrase: 'Kubelet certificate is self-signed',
    exposes: 'the API server cannot verify it, so exec and logs can be intercepted',
    fix: 'set serverTLSBootstrap: true, and approve its serving requests',
    severity: only('low', config => servingCertificate(config) === 'self-signed'),
  },
];

export const KUBELET_RULES: Rule[] = EXPOSURES.map(({id, cis, title, phrase, exposes, fix, severity}) =>
  rule({
    id,
    cis,
    title: `Kubelet: ${title}`,
    phrase,
    needs: ['kubeletConfigs'],
    run: state =>
      [...groupBy(itemsOf(state.kubeletConfigs), ({config}) => config && severity(config))].flatMap(([level, nodes]) =>
        level
          ? oneCause(
              nodes.map(({name}) => ({kind: 'Node', name})),
              {severity: level, message: `on ${count(nodes.length, 'kubelet')}, ${title}`, evidence: [exposes], fix},
            )
          : [],
      ),
  }),
);
