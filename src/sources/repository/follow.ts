// Follows Flux and Argo CD from some first objects to all that they deploy.

import {isEqual} from 'es-toolkit';
import {type Manifest, refText} from '../../kube/ref.ts';
import type {Unread} from '../../kube/unread.ts';
import {append, groupBy, when} from '../../util/collections.ts';
import {Failure} from '../../util/failure.ts';
import type {Located} from '../files/manifest-overlaps.ts';
import {isOfType, refToObject, unreadObject} from '../files/reading.ts';
import {ARGO_APPLICATION} from './argo.ts';
import {type Deployed, type Deployer, onlyGaps, type Repository, type Surroundings} from './deployer.ts';
import {FLUX_KUSTOMIZATION, FLUX_RELEASE} from './flux.ts';
import {joinedBuilds} from './kustomize.ts';
import type {Build} from './workshop.ts';

const DEPLOYERS = [FLUX_KUSTOMIZATION, FLUX_RELEASE, ARGO_APPLICATION];

/** A name prefix can make a folder that deploys itself go on for ever. */
const MOST_LEVELS = 50;

export const deployerOf = (manifest: Manifest): Deployer | undefined =>
  DEPLOYERS.find(({group, kind}) => isOfType(manifest, group, kind));

type Pending = {located: Located; deployer: Deployer; destination?: string};

const keyIn = (destination: string | undefined, manifest: Manifest): string =>
  `${destination} ${refText(refToObject(manifest))}`;

/** One cluster cannot hold both, so they are probably of two clusters, which nothing tells apart. */
function gapsForNamesake(located: Located, followed: Located): Unread[] {
  const isAnother = located.file !== followed.file && !isEqual(located.manifest.spec, followed.manifest.spec);
  const why = `was not followed, since ${followed.file} has one of that name; pass each cluster's folder by itself`;
  return when(isAnother, unreadObject(located, why));
}

/** The real paths in this repository that an object deploys. */
export function localPathsOf(manifest: Manifest, surroundings: Surroundings): string[] {
  const paths = deployerOf(manifest)?.paths(manifest, surroundings) ?? [];
  const checkout = surroundings.repository?.workshop.checkout;
  return paths.flatMap(({path, isHere}) => (isHere && checkout?.fromTop(path).path) || []);
}

export type FollowOptions = {
  first: Build;
  repository?: Repository;
  /** The folder that `first` was read from. If one of its objects deploys that folder, it says how to read it. */
  folder?: string;
  /** Objects that are left alone, since what they deploy has been read already. */
  isDeployed?(manifest: Manifest): boolean;
};

/** What each cluster gets. The first objects' own cluster has no name. */
export async function follow({
  first,
  repository,
  folder,
  isDeployed,
}: FollowOptions): Promise<Map<string | undefined, Build>> {
  const known = new Map<string, Manifest>();
  const begun = new Map<string, Located>();
  const results = new Map<string | undefined, Build[]>();
  const surroundingsIn = (destination?: string): Surroundings => ({
    repository,
    find: (kind, namespace, name = '') => known.get(`${destination} ${refText({kind, namespace, name})}`),
  });

  function remember(objects: Located[], destination?: string): void {
    for (const {manifest} of objects) known.set(keyIn(destination, manifest), manifest);
  }

  function newDeployers(objects: Located[], destination?: string): Pending[] {
    return objects.flatMap(located => {
      const deployer = deployerOf(located.manifest);
      const key = keyIn(destination, located.manifest);
      if (!deployer || isDeployed?.(located.manifest)) return [];
      const namesake = begun.get(key);
      if (namesake) {
        append(results, destination, onlyGaps(...gapsForNamesake(located, namesake)));
        return [];
      }
      begun.set(key, located);
      return {located, deployer, destination};
    });
  }

  function take(build: Build, destination?: string): Pending[] {
    append(results, destination, build);
    remember(build.objects, destination);
    return newDeployers(build.objects, destination);
  }

  async function deploy({located, deployer, destination}: Pending, level: number): Promise<Deployed> {
    try {
      if (level > MOST_LEVELS) throw new Failure(`it is nested past the limit of ${MOST_LEVELS} levels`);
      const deployed = await deployer.deploy(located, surroundingsIn(destination));
      return {...deployed, destination: deployed.destination ?? destination};
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return {...onlyGaps(unreadObject(located, `was not rendered: ${error.message}`, {isBroken: true})), destination};
    }
  }

  remember(first.objects);
  const deploysItself = ({manifest}: Located): boolean =>
    folder !== undefined && localPathsOf(manifest, surroundingsIn()).includes(folder);
  const own = first.objects.filter(deploysItself);
  let pending = own.length > 0 ? newDeployers(own) : take(first);
  for (let level = 1; pending.length > 0; level++) {
    const byWaiting = groupBy(pending, ({located, deployer, destination}) =>
      deployer.waits(located.manifest, surroundingsIn(destination)),
    );
    // When all of them wait, nothing is left to bring what they wait for.
    const ready = byWaiting.get(false) ?? pending;
    const waiting = byWaiting.has(false) ? (byWaiting.get(true) ?? []) : [];
    const builds = await Promise.all(ready.map(each => deploy(each, level)));
    pending = [...waiting, ...builds.flatMap(build => take(build, build.destination))];
  }
  return new Map([...results].map(([destination, builds]) => [destination, joinedBuilds(builds)]));
}
