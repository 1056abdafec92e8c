/** What the sockets that take many requests at once have in common. */
package dev.skerry.server.pipeline;
