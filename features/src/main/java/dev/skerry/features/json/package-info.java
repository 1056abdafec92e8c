/** Canonical JSON text: compact, with members in byte order and numbers as they were spelt. */
package dev.skerry.features.json;
