/** How batches become durable. */
package dev.skerry.engine.log;
