const BLOCK_VALUES = 32;
const SCALE_BYTES = 2;
const BLOCK_BYTES = SCALE_BYTES + BLOCK_VALUES;

/** A BF16 number is the upper half of the same F32 number. */
export function widenBf16(bytes: Uint8Array): Float32Array {
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  return new Float32Array(new Uint32Array(halves).map((half) => half << 16).buffer);
}

export function q8Bytes(valueCount: number): number {
  return (valueCount / BLOCK_VALUES) * BLOCK_BYTES;
}

/** llama.cpp's Q8_0: each block of values becomes an F16 scale and one signed byte for each value. */
export function quantizeToQ8(values: Float32Array): Uint8Array {
  const blocks = new DataView(new ArrayBuffer(q8Bytes(values.length)));
  for (let start = 0, at = 0; start < values.length; start += BLOCK_VALUES, at += BLOCK_BYTES) {
    let largest = 0;
    for (let i = 0; i < BLOCK_VALUES; i++) largest = Math.max(largest, Math.abs(values[start + i] ?? 0));
    const scale = roundUpToF16(largest / 127);
    blocks.setUint16(at, scale.bits, true);
    for (let i = 0; i < BLOCK_VALUES; i++) {
      blocks.setInt8(at + SCALE_BYTES + i, Math.round((values[start + i] ?? 0) / scale.value));
    }
  }
  return new Uint8Array(blocks.buffer);
}

/** Rounding up keeps every value of a block within a byte. Node 20 has no F16 of its own. */
function roundUpToF16(positive: number): { value: number; bits: number } {
  const exponent = Math.max(-14, Math.floor(Math.log2(positive)));
  const step = 2 ** (exponent - 10);
  const steps = Math.max(1, Math.ceil(positive / step));
  return { value: steps * step, bits: ((exponent + 14) << 10) + steps };
}
