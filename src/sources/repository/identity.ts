// The URLs and branches by which Flux and Argo CD may know the repository that is checked out.
import {Failure} from '../../util/failure.ts';
import type {Checkout} from './checkout.ts';
import {git} from './programs.ts';

export type RepositoryIdentity = {
  urls: string[];
  branches: string[];
  /** What `helm dependency build` has put into charts/ and git ignores, as paths from the top. */
  ignoredArchives: string[];
};

/** Host and path alone, since one repository has an HTTPS and an SSH address, with and without `.git`. */
function plainUrl(url: string): string {
  const hasScheme = /^[a-z+]+:\/\//i.test(url);
  const address = url.replace(/^[a-z+]+:\/\//i, '').replace(/^[^/]*@/, '');
  const withoutPort = hasScheme ? address.replace(/^([^/]*):\d+(?=\/)/, '$1') : address.replace(':', '/');
  return withoutPort.replace(/(\.git)?\/*$/, '').toLowerCase();
}

/** A URL may hold a password. */
export const shownUrl = (url: string): string =>
  url.replace(/\/\/[^/]*@/, '//').replace(/([?&]\w*(token|key|signature|password)\w*=)[^&]*/gi, '$1…');

const TARGET_BRANCH_VARIABLES = ['GITHUB_BASE_REF', 'CI_MERGE_REQUEST_TARGET_BRANCH_NAME', 'CI_DEFAULT_BRANCH'];

/** The working tree stands for the branch that it is on, and for the one that it will be merged into. */
export async function identityOf(
  checkout: Checkout,
  otherUrls: string[],
  env: NodeJS.ProcessEnv,
): Promise<RepositoryIdentity> {
  async function linesOf(...args: string[]): Promise<string[]> {
    try {
      const output = checkout.isInGit ? await git(checkout.top, args, env) : '';
      return String(output).split('\n').filter(Boolean);
    } catch (error) {
      if (error instanceof Failure) return [];
      throw error;
    }
  }
  const [remotes, current, remoteDefault, ignoredArchives] = await Promise.all([
    linesOf('config', '--get-regexp', '^remote\\..*\\.url$'),
    linesOf('symbolic-ref', '--quiet', '--short', 'HEAD'),
    linesOf('symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD'),
    linesOf('ls-files', '--others', '--ignored', '--exclude-standard', '--', ':(glob)**/charts/*.tgz'),
  ]);
  const defaults =
    remoteDefault.length > 0 ? remoteDefault.map(name => name.replace('origin/', '')) : ['main', 'master'];
  return {
    ignoredArchives,
    urls: [...remotes.map(line => line.replace(/^\S+ /, '')), ...otherUrls].map(plainUrl),
    branches: [...current, ...defaults, ...TARGET_BRANCH_VARIABLES.flatMap(name => env[name] || [])],
  };
}

/** Why that source is not this checkout, as a phrase that follows "comes from". */
export function otherSource({urls, branches}: RepositoryIdentity, url: string, revision = 'HEAD'): string | undefined {
  if (!urls.includes(plainUrl(url))) return `another repository, ${shownUrl(url)} (--repo-url names this one's URLs)`;
  const isHere = revision === 'HEAD' || branches.includes(revision.replace(/^refs\/heads\//, ''));
  return isHere ? undefined : `revision ${revision}, which is not the one checked out`;
}
