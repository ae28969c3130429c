// Runs once before the live tests, so that two workers never download at the same time.
import type {TestProject} from 'vitest/node';
import {findBinaries, NoBinaries} from '../../src/demo/binaries.ts';

export default async function fetchBinaries(project: TestProject): Promise<void> {
  try {
    await findBinaries({env: process.env, onProgress: console.error});
  } catch (error) {
    if (!(error instanceof NoBinaries) || process.env.GATEHOUSE_REQUIRE_LIVE === '1') throw error;
    console.error(`\n*** THE LIVE TESTS ARE SKIPPED: ${error.message} ***\n`);
    project.provide('noBinaries', error.message);
  }
}
