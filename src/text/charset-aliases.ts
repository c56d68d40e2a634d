/** Windows code pages that are the standard's charsets under a number. */
const CODE_PAGES: Readonly<Record<string, string>> = {
  866: 'ibm866',
  874: 'windows-874',
  932: 'shift_jis',
  936: 'gbk',
  949: 'euc-kr',
  950: 'big5',
  65001: 'utf-8',
}

const RESPELLINGS: readonly [pattern: RegExp, label: string][] = [
  [/^(?:x-)?(?:cp|ms|windows|mswin)-?(125\d)$/, 'windows-$1'],
  [/^(?:iso-?)?8859-(\d+)$/, 'iso-8859-$1'],
  [/^latin-(\d)$/, 'latin$1'],
  [/^(?:x-)?euc-cn$/, 'gbk'],
  [/^(?:x-)?ms950-hkscs$/, 'big5'],
  [/^(?:x-)?macroman$/, 'macintosh'],
  [/^(?:x-)?maccyrillic$/, 'x-mac-cyrillic'],
  [/^iso2022jp$/, 'iso-2022-jp'],
  [/^tis620$/, 'tis-620'],
]

/** The WHATWG label for a name that Java or Windows uses, such as `ISO8859_1`, `EUC_JP`, `MS949` or `cp932`. */
export function standardLabel(label: string): string {
  const name = label.trim().toLowerCase().replaceAll('_', '-')
  const page = /^(?:x-)?(?:cp|ms|windows|mswin)-?(\d+)$/.exec(name)?.[1]
  return (page && CODE_PAGES[page]) ?? RESPELLINGS.reduce((text, rule) => text.replace(...rule), name)
}
