/** Splits a byte stream into lines, wherever its chunks were cut. A last line with no end was cut short, and is dropped. */
export async function* completeLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield* lines.filter((line) => line !== '');
  }
}
