/** One writer thread that turns commands into batches, and the reads beside it. */
package dev.skerry.engine.shard;
