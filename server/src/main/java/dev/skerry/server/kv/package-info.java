/** The key-value door: the IsleDB HTTP API and Skerry's additions to it. */
package dev.skerry.server.kv;
