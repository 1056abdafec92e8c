/** The command line. */
package dev.skerry.server.cli;
