// The loader itself is warmed first, as in any program that imports something.
await import('../statistics.js')
const start = performance.now()
await import(process.argv[2])
process.send(performance.now() - start)
