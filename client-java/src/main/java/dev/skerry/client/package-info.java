/** The Java client. Start with {@link dev.skerry.client.Skerry}. */
package dev.skerry.client;
