// kubectl's `oidc` auth-provider. The client library's knows no client secret or issuer CA, and saves nothing.
// openid-client refuses replies that kubectl accepts, by which time the refresh token is spent and the login is lost.
import {text} from 'node:stream/consumers';
import {Failure} from '../../util/failure.ts';
import {connectionError} from './errors.ts';
import type {Secrets} from './exec-plugin.ts';
import {claimsOf} from './jwt.ts';
import {type Connection, pemOf} from './kubeconfig.ts';
import {type ProviderConfig, saveProviderConfig, storedProviderConfig} from './provider-config.ts';
import {proxyFromEnvironment, throughProxy} from './proxy.ts';
import {requestOver, routeTo} from './route.ts';
import {inTurn} from './take-turns.ts';

const RENEW_BEFORE = 10_000;
const TIMEOUT = 30_000;
const REDIRECTS = 10;

type IssuerReply = {status: number; fields: Record<string, unknown>};
type Post = {form: Record<string, string>; auth?: string};
type Issuer = (address: string, post?: Post) => Promise<IssuerReply>;

function fieldsIn(body: string): IssuerReply['fields'] {
  try {
    return {...JSON.parse(body)};
  } catch {
    return Object.fromEntries(new URLSearchParams(body));
  }
}

/** The issuer gets nothing from the cluster's entry, not even its proxy. */
function issuerClient(config: ProviderConfig, env: NodeJS.ProcessEnv): Issuer {
  const ca = pemOf(
    config['idp-certificate-authority-data'],
    config['idp-certificate-authority'],
    "the issuer's authority",
  );
  return async function call(address, post, redirects = 0): Promise<IssuerReply> {
    if (!/^https?:/.test(address) || !URL.canParse(address))
      throw new Failure('the OIDC issuer has no usable address; check idp-issuer-url in the kubeconfig');
    const url = new URL(address);
    const proxy = proxyFromEnvironment(url, env);
    const route = await routeTo(url, proxy, {ca}, env);
    const options = {
      path: url.pathname + url.search,
      signal: AbortSignal.timeout(TIMEOUT),
      ...(post && {method: 'POST', auth: post.auth, headers: {'Content-Type': 'application/x-www-form-urlencoded'}}),
    };
    try {
      return await new Promise((resolve, reject) => {
        const request = requestOver(route, options, reply => {
          const {statusCode: status = 0, headers} = reply;
          const {location} = headers;
          const mayFollow = !post && status < 400 && redirects < REDIRECTS;
          if (mayFollow && location && URL.canParse(location, address))
            resolve(call(new URL(location, url).href, post, redirects + 1));
          else text(reply).then(body => resolve({status, fields: fieldsIn(body)}), reject);
        });
        request.on('error', reject).end(post && String(new URLSearchParams(post.form)));
      });
    } catch (error) {
      throw connectionError(error, `the OIDC issuer ${url.origin}${throughProxy(proxy)}`);
    } finally {
      route.agent.destroy();
    }
  };
}

async function refreshed(config: ProviderConfig, env: NodeJS.ProcessEnv): Promise<ProviderConfig> {
  const {'idp-issuer-url': url = '', 'client-id': id = '', 'client-secret': secret, 'refresh-token': refresh} = config;
  const failure = (cause: string): Failure => new Failure(`your OIDC login has ended, and ${cause}; log in again`);
  if (!refresh) throw failure('the kubeconfig has no refresh-token');
  const issuer = issuerClient(config, env);
  const discovery = await issuer(`${url.replace(/\/$/, '')}/.well-known/openid-configuration`);
  const endpoint = discovery.fields.token_endpoint;
  if (discovery.status !== 200 || typeof endpoint !== 'string')
    throw new Failure(
      `the OIDC issuer ${url} names no token endpoint (status ${discovery.status}); check idp-issuer-url`,
    );

  const form = {grant_type: 'refresh_token', refresh_token: refresh};
  const granted = ({status, fields}: IssuerReply): boolean =>
    status < 300 && !fields.error && Boolean(fields.access_token);
  // Issuers differ in where they want the client's login.
  let reply = await issuer(endpoint, {form, auth: [id, secret ?? ''].map(encodeURIComponent).join(':')});
  if (!granted(reply))
    reply = await issuer(endpoint, {form: {...form, client_id: id, ...(secret && {client_secret: secret})}});
  const {id_token: idToken, refresh_token: next, error} = reply.fields;
  // Only the error's code: a description may quote the token.
  if (!granted(reply))
    throw failure(`${url} refused to renew it (${/^[a-z_]{1,40}$/.exec(String(error ?? '')) ?? reply.status})`);
  if (typeof idToken !== 'string') throw failure(`${url} renewed it without an id_token`);
  return {'id-token': idToken, 'refresh-token': typeof next === 'string' && next ? next : refresh};
}

function secretsOf({'id-token': token}: ProviderConfig): Secrets & {expires: number} {
  const claims = token ? claimsOf(token) : {};
  if (!claims) throw new Failure('the id-token in the kubeconfig is not a JWT; log in again');
  return {token, expires: (Number(claims.exp) || 0) * 1000 - RENEW_BEFORE};
}

export async function oidcSecrets(connection: Connection, env: NodeJS.ProcessEnv): Promise<Secrets> {
  // From the file each time, because kubectl may have spent the refresh token meanwhile.
  const stored = (): ProviderConfig => storedProviderConfig(connection);
  const missing = ['idp-issuer-url', 'client-id'].find(key => !stored()[key]);
  if (missing)
    throw new Failure(`the oidc user of context "${connection.context}" has no ${missing}; fix the kubeconfig`);
  function stillGood(): Secrets | undefined {
    const secrets = secretsOf(stored());
    return secrets.expires > Date.now() ? secrets : undefined;
  }
  return (
    stillGood() ??
    inTurn(async () => {
      const renewedMeanwhile = stillGood();
      if (renewedMeanwhile) return renewedMeanwhile;
      const tokens = await refreshed(stored(), env);
      await saveProviderConfig(connection, tokens);
      return secretsOf(tokens);
    })
  );
}
