package dev.skerry.engine.store;

import java.nio.file.Path;

/**
 * How a store is opened.
 *
 * @param memtableBytes how much of each family is held in memory before it is written to a table
 * @param salvage whether to drop a damaged write-ahead log from the damage on, and not refuse it
 */
public record StoreSettings(Path folder, long memtableBytes, long cacheBytes, boolean salvage) {}
