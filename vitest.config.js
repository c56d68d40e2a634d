import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const source = (path) => fileURLToPath(new URL(`src/${path}.ts`, import.meta.url))
const PACKAGE = 'test/project/package.test.js'

export default defineConfig(({ mode }) => ({
  resolve: {
    // Tests run the source, so that coverage can be measured. Those that start a process run the build.
    alias: [
      { find: /^formtap$/, replacement: source('index') },
      { find: 'formtap/web', replacement: source('web') },
      { find: 'formtap/express', replacement: source('adapters/express/index') },
      { find: 'formtap/fastify', replacement: source('adapters/fastify/index') },
      { find: 'formtap/multer', replacement: source('adapters/multer/index') },
      { find: 'formtap/s3', replacement: source('adapters/s3/index') },
      { find: '#platform', replacement: source('platform/node') },
    ],
  },
  test: {
    include: [mode === 'package' ? PACKAGE : 'test/*/*.test.js'],
    // The other two folders have dependencies of their own, and run under `node --test`.
    exclude: mode === 'package' ? [] : [PACKAGE, 'test/runtimes/**', 'test/toolchains/**'],
    // Many tests wait for sockets and timers, so no core is left idle.
    maxWorkers: '100%',
    testTimeout: 60_000,
    coverage: { include: ['src/**'], reporter: ['text'], skipFull: true, thresholds: { branches: 95 } },
  },
}))
