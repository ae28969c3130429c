// What Flux's and Argo CD's objects have in common: each deploys more objects, from this repository or another.
import type {Manifest} from '../../kube/ref.ts';
import type {Unread} from '../../kube/unread.ts';
import type {Located} from '../files/manifest-overlaps.ts';
import {readingOf} from '../files/reading.ts';
import type {RepositoryIdentity} from './identity.ts';
import type {Build, Workshop} from './workshop.ts';

export type Repository = {workshop: Workshop; identity: RepositoryIdentity};

export type Surroundings = {
  /** Absent for manifests that were given as files, from which nothing is followed. */
  repository?: Repository;
  /** Another object of the same cluster. */
  find(kind: string, namespace: string | undefined, name: string | undefined): Manifest | undefined;
};

/** `destination` names the cluster that it goes to, unless that is the deployer's own. */
export type Deployed = Build & {destination?: string};

export type Deployer = {
  group: string;
  kind: string;
  /** The paths that it names, from the top of its source, and whether that source is this repository. */
  paths(manifest: Manifest, surroundings: Surroundings): {path: string; isHere: boolean}[];
  /** Whether it refers to an object that has not been seen, and that another deployer may yet bring. */
  waits(manifest: Manifest, surroundings: Surroundings): boolean;
  deploy(located: Located, surroundings: Surroundings): Promise<Deployed>;
};

export const NOT_FOLLOWED = "was not followed; pass the repository's folder to --from";

export const onlyGaps = (...unread: Unread[]): Build => ({...readingOf({unread}), sources: []});
