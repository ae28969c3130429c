import type {Writable} from 'node:stream';
import {warmTls} from './cli/warm-tls.ts';

const argv = process.argv.slice(2);
warmTls(argv);
const {run} = await import('./cli/run.ts');
// An import would load all that the module holds back.
const fs = process.getBuiltinModule('node:fs');

const {stderr, env} = process;
// On a file, Node's own stdout takes the short write of a nearly full disk for success.
const stdout: Writable = fs.fstatSync(1).isFile()
  ? fs.createWriteStream('', {fd: 1, autoClose: false})
  : process.stdout;

let outputFailed = false;
// Neither `| head` nor a full disk ends the process, since a write in progress must finish and be logged.
for (const stream of [stdout, stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE' || error.code === 'EIO' || stream === stderr || outputFailed) return;
    outputFailed = true;
    stderr.write(
      `gatehouse: cannot write the output: ${error.code === 'ENOSPC' ? 'the disk is full' : error.message}\n`,
    );
    process.exitCode = 2;
  });
}

const code = await run(argv, {stdin: process.stdin, stdout, stderr, env});
if (!outputFailed) process.exitCode = code;
