/** Structures that every feature needs, written once on top of transactions. */
package dev.skerry.engine.common;
