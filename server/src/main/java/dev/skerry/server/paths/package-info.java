/** The path door: the HorizonDB WebSocket protocol, on the documents of the home scope. */
package dev.skerry.server.paths;
