// The files that bear on access, and that no root is known to deploy. If a pull request changes one, it may still
// reach a cluster in a way that was not followed, so that is a gap and not "no change".
import {dirname, relative} from 'node:path';
import {attempt, differenceBy} from 'es-toolkit';
import picomatch from 'picomatch';
import {type Unread, unread} from '../../kube/unread.ts';
import {append, unique, when} from '../../util/collections.ts';
import {kindIn, sectionsOf} from '../files/reading.ts';
import {type Checkout, kustomizationIn} from './checkout.ts';
import {type Contents, type FolderFile, fileAt, filesOfChart, mayDeploy, mentionsRbac} from './walk.ts';

/** A JSON patch names no kind, only the field that it changes. */
const patchesRbac = ({text}: FolderFile): boolean => /["'\s]\/(roleRef|subjects|rules)\b/.test(text);

const bearsOnAccess = (file: FolderFile): boolean => mentionsRbac(file) || patchesRbac(file) || mayDeploy(file);

const DATA_FILE = /[\w.*/-]+\.(ya?ml|json)\b/g;

/** Where a path starts is not known, so it may be in any folder. A name that is only a template would then fit all. */
function globOf(path: string): string {
  const ending = path.replace(/^(\.*\/|\*\/)+/, '');
  return /^\*\.\w+$/.test(ending) ? ending : `**/${ending.replaceAll('/*/', '/**/')}`;
}

/** Whether one of these texts names the file, as values or as a generator's input. A template matches anything. */
function namedIn(checkout: Checkout, texts: readonly string[]): (file: FolderFile) => boolean {
  const given = texts.flatMap(text => text.replace(/\{\{.*?\}\}|<<.*?>>|\$\w+/g, '*').match(DATA_FILE) ?? []);
  const globs = unique(given.map(globOf));
  return ({path}) => picomatch.isMatch(checkout.pathBelowTop(path), globs);
}

const NO_VALUES = /^(values\.yaml$|Chart\.yaml$|\.|artifacthub-|(templates|charts|crds|ci|tests)[/\\])/;

/** The values files beside a chart's own, which whoever installs the chart may pass. */
function otherValuesOf(checkout: Checkout, chart: string): FolderFile[] {
  const files = filesOfChart(checkout, chart);
  return files.some(bearsOnAccess) ? files.filter(({path}) => !NO_VALUES.test(relative(chart, path))) : [];
}

export type Undeployed = {
  /** For these, a move is no change. */
  manifests: FolderFile[];
  /** Something picks these by their paths, so a move or a deletion is a change too. */
  inputs: FolderFile[];
  /** These are read as one root, although each folder may go to another cluster. There, a copy would not show. */
  merged: FolderFile[];
};

export const NOTHING_UNDEPLOYED: Undeployed = {manifests: [], inputs: [], merged: []};

type Reach = {
  isReached(path: string): boolean;
  /** The text of each thing that was not followed, and may render any chart with any values. */
  unknownDeployers: string[];
  /** The charts that were rendered with their defaults, since nothing says how they are installed. */
  chartsByHand: string[];
  loose: FolderFile[];
};

export function undeployedFiles(checkout: Checkout, contents: Contents, reach: Reach): Undeployed {
  const {isReached, unknownDeployers, chartsByHand, loose} = reach;
  const kustomizations = contents.kustomizations
    .filter(folder => !isReached(folder))
    .flatMap(folder => attempt(() => fileAt(checkout, kustomizationIn(folder) as string))[1] ?? []);
  const ofCharts = contents.charts
    .filter(folder => unknownDeployers.length > 0 || !isReached(folder))
    .map(folder => filesOfChart(checkout, folder))
    .filter(files => files.some(bearsOnAccess));
  const plain = [...contents.files.filter(({path}) => !isReached(path)), ...kustomizations];
  const helmfiles = [
    ...contents.files.filter(({path}) => /helmfile/.test(checkout.pathBelowTop(path))),
    ...contents.goTemplates.flatMap(path => attempt(() => fileAt(checkout, path))[1] ?? []),
  ];
  const withUnknownValues = unknownDeployers.length > 0 ? contents.charts : chartsByHand;
  const isNamed = namedIn(checkout, [...unknownDeployers, ...helmfiles.map(({text}) => text)]);
  return {
    manifests: [...plain.filter(bearsOnAccess), ...ofCharts.flat()],
    inputs: [
      ...helmfiles,
      ...contents.files.filter(file => isNamed(file) && kindIn(file.text) === undefined),
      ...withUnknownValues.flatMap(chart => otherValuesOf(checkout, chart)),
    ],
    merged: unknownDeployers.length > 0 ? loose.filter(mentionsRbac) : [],
  };
}

const without = (files: FolderFile[], others: FolderFile[]): FolderFile[] =>
  differenceBy(files, others, ({file, text}) => JSON.stringify([file, text]));

function editedOrCopied(before: FolderFile[], after: FolderFile[]): FolderFile[] {
  const movedTexts = differenceBy(before, after, ({file}) => file).map(({text}) => text);
  return without(after, before).filter(({text}) => !movedTexts.includes(text));
}

/** The files with a role or a binding that was in other folders before, and not in their own. */
function copiedToAnotherFolder(before: FolderFile[], after: FolderFile[]): FolderFile[] {
  const documentsOf = ({text}: FolderFile): string[] =>
    sectionsOf(text).flatMap(section => when(mentionsRbac(section), section.text.replace(/^---/, '').trim()));
  const foldersOf = new Map<string, string[]>();
  for (const file of before) for (const document of documentsOf(file)) append(foldersOf, document, dirname(file.file));
  return after.filter(file =>
    documentsOf(file).some(each => foldersOf.get(each)?.includes(dirname(file.file)) === false),
  );
}

export function gapsForChanged(before: Undeployed, after: Undeployed): Unread[] {
  const changed = [
    ...editedOrCopied(before.manifests, after.manifests),
    ...without(after.inputs, before.inputs),
    ...without(before.inputs, after.inputs),
    ...copiedToAnotherFolder(before.merged, after.merged),
  ];
  return unique(changed.map(({file}) => file)).map(file =>
    unread({
      object: {kind: 'File', name: file},
      file,
      reason: `${file} is new, changed or gone, and it is not known where that is deployed; review it by hand`,
    }),
  );
}
