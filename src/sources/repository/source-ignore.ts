// The files that Flux leaves out of its copy of a repository.
import {dirname, relative} from 'node:path';
import {memoize} from 'es-toolkit';
import ignore, {type Ignore} from 'ignore';
import {type Checkout, isFile} from './checkout.ts';

/** `folder` is where the pattern starts. One that `keeps` begins with an exclamation mark. */
type Pattern = {folder: string; keeps: boolean; matcher: Ignore};

const patternsIn = (text: string, folder: string): Pattern[] =>
  text
    .split(/\r?\n/)
    .map(line => ({
      folder,
      keeps: line.startsWith('!'),
      matcher: ignore({ignorecase: false, allowRelativePaths: true}).add(line.replace(/^!/, '')),
    }));

/**
 * `specIgnore` is the GitRepository's `spec.ignore`, which comes after the .sourceignore files. The last pattern that
 * matches a file decides. So, unlike in git, a file can be kept although its folder is left out.
 */
export function sourceIgnoreIn(checkout: Checkout, specIgnore = ''): (file: string) => boolean {
  const patternsFor = memoize((folder: string): Pattern[] => {
    const isTop = folder === checkout.top || folder === dirname(folder);
    const {path} = checkout.find(folder, '.sourceignore');
    const own = path && isFile(path) ? patternsIn(checkout.text(path), folder) : [];
    return isTop ? own : [...patternsFor(dirname(folder)), ...own];
  });
  const last = patternsIn(specIgnore, checkout.top);
  return file => {
    const patterns = [...patternsFor(dirname(file)), ...last];
    return patterns.findLast(({folder, matcher}) => matcher.ignores(relative(folder, file)))?.keeps === false;
  };
}
