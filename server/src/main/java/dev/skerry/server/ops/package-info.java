/** What operators and their monitoring call. */
package dev.skerry.server.ops;
