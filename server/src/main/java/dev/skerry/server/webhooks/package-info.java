/** Delivers HTTP jobs, signed, to the addresses that the rules allow. */
package dev.skerry.server.webhooks;
