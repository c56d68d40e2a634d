import express from 'express'
import multer, { diskStorage, MulterError, type Options, type StorageEngine } from 'formtap/multer'
import type original from 'multer'

declare const theirEngine: original.StorageEngine
declare const theirOptions: original.Options

theirEngine satisfies StorageEngine
theirOptions satisfies Options
multer.memoryStorage() satisfies original.StorageEngine
multer(theirOptions) satisfies original.Multer

const storage: multer.StorageEngine = diskStorage({
  destination: (req, _file, done) => done(null, req.path),
  filename: (_req, file, done) => done(null, file.fieldname),
})
const fileFilter = (_req: express.Request, file: Express.Multer.File, done: multer.FileFilterCallback): void =>
  done(null, file.mimetype === 'image/png')
const upload: multer.Multer = multer({ storage, fileFilter, limits: (req) => ({ files: req.secure ? 2 : 1 }) })

express().post('/', upload.single('photo'), (req, _res, next) => {
  req.file?.buffer satisfies Buffer | undefined
  if (Array.isArray(req.files)) req.files[0].size satisfies number
  else req.files?.photo[0].path satisfies string | undefined
  next(new MulterError('LIMIT_FILE_SIZE', 'photo'))
})

export function codeOf(error: unknown): multer.ErrorCode | undefined {
  return error instanceof multer.MulterError ? (error satisfies multer.MulterError).code : undefined
}

// @ts-expect-error
multer({ limits: { fileSize: '1mb' } })
// @ts-expect-error
upload.single()
