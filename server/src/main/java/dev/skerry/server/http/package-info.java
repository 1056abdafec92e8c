/** The one port: connections, their limits, and the hand-over of requests to doors. */
package dev.skerry.server.http;
