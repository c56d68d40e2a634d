/**
 * Each segment between two `&` leaves one row of marks: where its key ends and where it ends. A bare key ends
 * with its segment. Row 0 stands before the window, so every segment starts one past the end in the row above.
 */
export const enum Mark {
  // In decoded bytes.
  KeyEnd,
  End,
  // In UTF-16 units, if those bytes are UTF-8.
  TextKeyEnd,
  TextEnd,
  // In bytes of input.
  InputKeyEnd,
  InputEnd,
  /** The length of a row. A row is named by the index at which it starts. */
  Row,
}

/** Where a row's segment starts, counted as its mark `end` is. */
export function startOf(marks: Int32Array, row: number, end: Mark = Mark.End): number {
  return marks[row - Mark.Row + end] + 1
}
