/** A scope's settings, its quota and its event log. */
package dev.skerry.features.scopes;
