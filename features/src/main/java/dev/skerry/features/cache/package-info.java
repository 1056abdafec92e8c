/** The cache: values, counters, hashes, sets, lists, sorted sets, leases and rate limits. */
package dev.skerry.features.cache;
