/** Service tokens and their revocation. */
package dev.skerry.features.access;
