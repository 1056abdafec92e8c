/**
 * Rows that belong to a number, so that any amount of them is dropped by moving on to a new number.
 */
package dev.skerry.features.generations;
