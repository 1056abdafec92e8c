const LENGTH_IN_16_BITS = 126;
const LENGTH_IN_64_BITS = 127;

/**
 * Counts the payload bytes in a server's WebSocket frames by stepping from one header to the next.
 * A full client would spend more on a frame than the server does, and so be what is timed.
 */
export class PayloadCounter {
  bytes = 0;
  #leftOfPayload = 0;
  /** @type {Buffer | undefined} */
  #partOfHeader;

  /** @param {Buffer} received */
  add(received) {
    const chunk = this.#partOfHeader ? Buffer.concat([this.#partOfHeader, received]) : received;
    this.#partOfHeader = undefined;
    let at = 0;
    while (at < chunk.length) {
      if (this.#leftOfPayload === 0) at = this.#readHeader(chunk, at);
      const taken = Math.min(this.#leftOfPayload, chunk.length - at);
      this.#leftOfPayload -= taken;
      this.bytes += taken;
      at += taken;
    }
  }

  /**
   * Returns where the header ends, or the chunk if that is sooner.
   * @param {Buffer} chunk
   * @param {number} at
   */
  #readHeader(chunk, at) {
    const length = chunk[at + 1];
    const end = at + (length === LENGTH_IN_64_BITS ? 10 : length === LENGTH_IN_16_BITS ? 4 : 2);
    if (end > chunk.length) {
      this.#partOfHeader = chunk.subarray(at);
      return chunk.length;
    }
    if (length === LENGTH_IN_64_BITS) this.#leftOfPayload = Number(chunk.readBigUInt64BE(at + 2));
    else this.#leftOfPayload = length === LENGTH_IN_16_BITS ? chunk.readUInt16BE(at + 2) : length;
    return end;
  }
}
