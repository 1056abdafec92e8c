/** What a feature is written against: key spaces, commands, transactions and timers. */
package dev.skerry.engine;
