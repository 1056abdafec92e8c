/** Byte keys with values, expiry and versions, and the feed of their changes. */
package dev.skerry.features.kv;
