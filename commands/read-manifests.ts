import {readInputs} from '../src/cluster/input-files.ts';
import {manifestsIn} from '../src/cluster/manifests.ts';
import type {Manifest} from '../src/model/ref.ts';
import type {Io} from './invocation.ts';

export const readManifests = async (paths: string[], {stdin}: Io, namespace = 'default'): Promise<Manifest[]> =>
  manifestsIn(await readInputs(paths, stdin), namespace).map(({manifest}) => manifest);
