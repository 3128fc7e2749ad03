import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{libs,services,test}/**/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    testTimeout: 30_000,
    hookTimeout: 60_000,
  },
});
