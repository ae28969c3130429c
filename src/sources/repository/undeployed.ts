// The files that bear on access, and that no root is known to deploy. If a pull request changes one, it may still
// reach a cluster in a way that was not followed, so that is a gap and not "no change".
import {relative} from 'node:path';
import {attempt} from 'es-toolkit';
import picomatch from 'picomatch';
import {type Unread, unread} from '../../kube/unread.ts';
import {unique} from '../../util/collections.ts';
import {kindIn} from '../files/reading.ts';
import {type Checkout, kustomizationIn} from './checkout.ts';
import {type Contents, type FolderFile, fileAt, filesOfChart, mayDeploy, mentionsRbac} from './walk.ts';

/** A JSON patch names no kind, only the field that it changes. */
const patchesRbac = ({text}: FolderFile): boolean => /\/(roleRef|subjects|rules)\b/.test(text);

const bearsOnAccess = (file: FolderFile): boolean => mentionsRbac(file) || patchesRbac(file) || mayDeploy(file);

const DATA_FILE = /[\w.*/-]+\.(ya?ml|json)\b/g;

/** Whether one of these texts names the file, as values or as a generator's input. A template matches anything. */
function namedIn(checkout: Checkout, texts: readonly string[]): (file: FolderFile) => boolean {
  const given = texts.flatMap(text => text.replace(/\{\{.*?\}\}|<<.*?>>|\$\w+/g, '*').match(DATA_FILE) ?? []);
  const endings = unique(given.map(path => `**/${path.replace(/^(\.*\/|\*\/)+/, '')}`));
  return ({path}) => picomatch.isMatch(checkout.pathBelowTop(path), endings, {bash: true, dot: true});
}

/** The values files beside a chart's own, which whoever installs the chart may pass. */
function otherValuesOf(checkout: Checkout, chart: string): FolderFile[] {
  const files = filesOfChart(checkout, chart);
  const isOtherValues = ({path}: FolderFile): boolean =>
    !/^(values\.yaml$|Chart\.yaml$|\.|(templates|charts|crds|ci|tests)\b)/.test(relative(chart, path));
  return files.some(bearsOnAccess) ? files.filter(isOtherValues) : [];
}

type Reach = {
  isReached(path: string): boolean;
  /** The text of each thing that was not followed, and may render any chart with any values. */
  unknownDeployers: string[];
  /** The charts that were rendered with their defaults, since nothing says how they are installed. */
  chartsByHand: string[];
};

export function undeployedFiles(checkout: Checkout, contents: Contents, reach: Reach): FolderFile[] {
  const {isReached, unknownDeployers, chartsByHand} = reach;
  const kustomizations = contents.kustomizations
    .filter(folder => !isReached(folder))
    .flatMap(folder => attempt(() => fileAt(checkout, kustomizationIn(folder) as string))[1] ?? []);
  const ofCharts = contents.charts
    .filter(folder => unknownDeployers.length > 0 || !isReached(folder))
    .map(folder => filesOfChart(checkout, folder))
    .filter(files => files.some(bearsOnAccess));
  const plain = [...contents.files.filter(({path}) => !isReached(path)), ...kustomizations];
  const helmfiles = contents.files.filter(({path}) => /helmfile/.test(checkout.pathBelowTop(path)));
  const isNamed = namedIn(checkout, [...unknownDeployers, ...helmfiles.map(({text}) => text)]);
  return [
    ...plain.filter(bearsOnAccess),
    ...helmfiles,
    ...contents.files.filter(file => isNamed(file) && kindIn(file.text) === undefined),
    ...ofCharts.flat(),
    ...chartsByHand.flatMap(chart => otherValuesOf(checkout, chart)),
  ];
}

/** A file that was only moved is no change. */
export function gapsForChanged(before: readonly FolderFile[], after: readonly FolderFile[]): Unread[] {
  const earlierTexts = new Set(before.map(({text}) => text));
  const changed = after.filter(({text}) => !earlierTexts.has(text));
  return unique(changed.map(({file}) => file)).map(file =>
    unread({
      object: {kind: 'File', name: file},
      file,
      reason: `${file} is new or has changed, and it is not known where that is deployed; review it by hand`,
    }),
  );
}
