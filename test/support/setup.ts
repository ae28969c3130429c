// Ink draws only its last frame where one of these is set.
delete process.env.CI;
delete process.env.CONTINUOUS_INTEGRATION;
