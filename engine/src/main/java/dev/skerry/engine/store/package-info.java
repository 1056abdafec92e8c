/** Committed state in RocksDB, and the batches that change it. */
package dev.skerry.engine.store;
