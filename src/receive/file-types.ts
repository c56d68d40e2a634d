// The types of file that `accept` knows. Each entry is a type's standard name, then its other names and extensions.

const OFFICE = 'application/vnd.openxmlformats-officedocument'
const OPEN_DOCUMENT = 'application/vnd.oasis.opendocument'

/** Types that a signature proves. */
const SIGNED = [
  'image/png image/x-png image/apng .png .apng',
  'image/jpeg image/jpg image/pjpeg .jpg .jpeg .jfif',
  'image/gif .gif',
  'image/webp .webp',
  'image/bmp image/x-bmp image/x-ms-bmp .bmp',
  'image/tiff image/tif .tif .tiff',
  'image/heic image/heif .heic .heif',
  'image/avif .avif',
  'image/x-icon image/vnd.microsoft.icon .ico',
  'image/vnd.adobe.photoshop application/x-photoshop .psd',
  'video/mp4 video/x-m4v .mp4 .m4v',
  'video/quicktime video/mov .mov',
  'video/3gpp .3gp',
  'video/webm .webm',
  'video/x-matroska video/matroska .mkv',
  'video/x-msvideo video/avi .avi',
  'video/mpeg .mpg .mpeg',
  'video/ogg .ogv',
  'audio/mpeg audio/mp3 audio/x-mp3 audio/x-mpeg .mp3',
  'audio/aac audio/x-aac .aac',
  'audio/ogg audio/opus .ogg .oga .opus',
  'audio/wav audio/x-wav audio/wave audio/vnd.wave .wav',
  'audio/flac audio/x-flac .flac',
  'audio/aiff audio/x-aiff .aif .aiff',
  'audio/midi .mid .midi',
  'font/woff .woff',
  'font/woff2 .woff2',
  'font/ttf .ttf',
  'font/otf .otf',
  'application/pdf application/x-pdf .pdf',
  'application/rtf text/rtf .rtf',
  'application/zip application/x-zip-compressed application/x-zip .zip',
  'application/gzip application/x-gzip .gz .tgz',
  'application/x-7z-compressed .7z',
  'application/vnd.rar application/x-rar-compressed .rar',
  'application/x-tar .tar',
]

/** Types whose start shows only what they are built on, so the label or the extension must tell them apart. */
const BUILT_ON = {
  'application/zip': [
    `${OFFICE}.wordprocessingml.document .docx`,
    `${OFFICE}.spreadsheetml.sheet .xlsx`,
    `${OFFICE}.presentationml.presentation .pptx`,
    `${OPEN_DOCUMENT}.text .odt`,
    `${OPEN_DOCUMENT}.spreadsheet .ods`,
    `${OPEN_DOCUMENT}.presentation .odp`,
    'application/epub+zip .epub',
    'application/java-archive .jar',
  ],
  'application/x-cfb': [
    'application/msword .doc',
    'application/vnd.ms-excel .xls',
    'application/vnd.ms-powerpoint .ppt',
  ],
  'video/mp4': ['audio/mp4 audio/m4a audio/x-m4a .m4a'],
  'video/webm': ['audio/webm .weba'],
  text: [
    'text/plain .txt',
    'text/csv application/csv text/x-csv text/comma-separated-values .csv',
    'text/tab-separated-values .tsv',
    'text/markdown text/x-markdown .md',
    'text/html .html .htm',
    'text/calendar .ics',
    'application/json text/json .json',
    'application/xml text/xml .xml',
    'image/svg+xml .svg',
  ],
}

export interface FileType {
  /** The standard name. */
  readonly name: string
  /** The media type of its container, or 'text'. A type with a signature has none. */
  readonly builtOn: string | undefined
}

/** Gives each type under each of its names and extensions. */
export function indexFileTypes(): Map<string, FileType> {
  const types = new Map<string, FileType>()
  for (const [builtOn, entries] of [[undefined, SIGNED] as const, ...Object.entries(BUILT_ON)]) {
    for (const names of entries.map((entry) => entry.split(' '))) {
      for (const name of names) types.set(name, { name: names[0], builtOn })
    }
  }
  return types
}
