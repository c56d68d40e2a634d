/**
 * When a full garbage collection finds no instance of a class, V8 forgets its layout and throws away all the code
 * that it had compiled for it. In a program that does other work between forms, that halves our speed. So the first
 * call of the function returned makes blank instances, with nobody's data in them, and keeps them for good.
 */
export function specimens(make: () => object): () => void {
  let kept: object | null | undefined
  return () => {
    if (kept !== undefined) return
    // Making them may call this again.
    kept = null
    kept = make()
  }
}
