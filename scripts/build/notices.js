// The licences of the packages that are bundled into dist/.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/

function noticeOf(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file))
  if (!licence) throw new Error(`${name} is bundled, but has no licence file`)
  return `## ${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`
}

export function writeNotices(files) {
  const own = files.map((file) => file.replace(process.cwd(), '.'))
  const folders = new Set(own.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []))
  const notices = [...folders].sort().map(noticeOf)
  const head = '# Third-party notices\n\nThe files in this folder include code from these packages.\n'
  writeFileSync('dist/THIRD-PARTY-NOTICES.md', [head, ...notices].join('\n'))
}
