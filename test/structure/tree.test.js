// A tree that is used again and again, from the middle of each path, as for the rows of a table.
import { splitKey } from 'formtap'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { Tree } from '../../src/nest/tree.ts'
import { CheckedTree } from '../../src/schema/checked-tree.ts'

function row(tree, ...keys) {
  for (const key of keys) if (!tree.addSibling(key, '1')) tree.add(key, splitKey(key), 2, '1')
  return tree.take()
}

test('a row may be an object, text or a list, and shares nothing with the one before', () => {
  const tree = new Tree({ containers: 1 })
  expect(row(tree, 'r[0][a]', 'r[0][b][c]')).toEqual({ a: '1', b: { c: '1' } })
  expect(row(tree, 'r[0][b][d]')).toEqual({ b: { d: '1' } })
  expect(row(tree, 'r[1]')).toBe('1')
  expect(row(tree, 'r[2]', 'r[2]')).toEqual(['1', '1'])
  expect(row(tree, 'r[3][0]', 'r[3][]')).toEqual(['1', '1'])
  expect(row(tree, 'r[][][]')).toEqual([['1']])
})

test("a checked row's issues have whole keys", () => {
  const tree = new CheckedTree(z.object({ a: z.number(), b: z.number() }), {})
  expect(row(tree, 'r[0][a]', 'r[0][b]')).toEqual({ a: 1, b: 1 })
  expect(() => row(tree, 'r[7][a]')).toThrow('The form has an issue at "r[7][b]"')
})
