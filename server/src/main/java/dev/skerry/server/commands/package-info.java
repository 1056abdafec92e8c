/** The command door: the Substrate HTTP protocol. */
package dev.skerry.server.commands;
