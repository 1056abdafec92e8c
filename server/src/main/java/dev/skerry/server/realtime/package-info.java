/** {@code /v1/ws}: live queries, channels and presence. */
package dev.skerry.server.realtime;
