/** Explicit byte encodings for keys, values and batches. */
package dev.skerry.engine.codec;
