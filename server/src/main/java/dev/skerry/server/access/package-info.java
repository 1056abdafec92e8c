/** Who may call. */
package dev.skerry.server.access;
