/**
 * Keeps the results of live queries up to date from the ids of changed documents. One thread only.
 */
package dev.skerry.features.live;
