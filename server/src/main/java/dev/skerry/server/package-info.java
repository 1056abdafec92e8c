/** Puts the engine, the features and the doors together into one process. */
package dev.skerry.server;
