import {NO_CLOUD} from './no-cloud.ts';

// Ink draws only its last frame where one of these is set.
delete process.env.CI;
delete process.env.CONTINUOUS_INTEGRATION;

Object.assign(process.env, NO_CLOUD);
